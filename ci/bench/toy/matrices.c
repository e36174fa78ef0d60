#include <stdio.h>
static double a[1000000], b[1000000], c[1000000];
int main(void) {
  int n; if (scanf("%d", &n) != 1) return 1;
  for (int i = 0; i < n * n; i++) { a[i] = __builtin_fmod(i, 7); b[i] = __builtin_fmod(i, 5); }
  for (int i = 0; i < n; i++) for (int k = 0; k < n; k++) for (int j = 0; j < n; j++)
    c[i * n + j] = c[i * n + j] + a[i * n + k] * b[k * n + j];
  printf("%f\n", c[n * n - 1]);
}
