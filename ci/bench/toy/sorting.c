#include <stdio.h>
int main(void) {
  int n; if (scanf("%d", &n) != 1) return 1;
  int items[20000] = {0};
  unsigned seed = 1;
  for (int i = 0; i < 20 * n; i++) items[i] = seed = seed * 1103515245 + 12345;
  for (int i = 0; i < 20 * n; i++) {
    int least = i;
    for (int j = i + 1; j < 20 * n; j++) if (items[j] < items[least]) least = j;
    int held = items[i]; items[i] = items[least]; items[least] = held;
  }
  printf("%d\n", items[n]);
}
