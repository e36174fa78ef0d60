#include <stdbool.h>
#include <stdio.h>
int main(void) {
  int n; if (scanf("%d", &n) != 1) return 1;
  long count = 0;
  for (int round = 0; round < n / 10; round++) {
    bool composite[1000000] = {0};
    for (int i = 2; i < n * n; i++)
      if (!composite[i]) {
        count++;
        for (int multiple = 2 * i; multiple < n * n; multiple += i) composite[multiple] = true;
      }
  }
  printf("%ld\n", count);
}
