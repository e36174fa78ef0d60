#include <stdio.h>
static long fib(int n) {
  long result = n;
  if (n > 1) result = fib(n - 1) + fib(n - 2);
  return result;
}
int main(void) {
  int n; if (scanf("%d", &n) != 1) return 1;
  printf("%ld\n", fib(n / 25 + 1));
}
