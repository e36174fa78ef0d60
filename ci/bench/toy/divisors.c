#include <stdio.h>
static int gcd(int a, int b) { return b != 0 ? gcd(b, a % b) : a; }
int main(void) {
  int n; if (scanf("%d", &n) != 1) return 1;
  long sum = 0;
  for (int a = 1; a < 4 * n; a++) for (int b = 1; b < 4 * n; b++) sum += gcd(a, b);
  printf("%ld\n", sum);
}
