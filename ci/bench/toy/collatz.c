#include <stdio.h>
static int steps(long n) {
  int r = 0;
  if (n != 1) {
    if (n % 2 == 0) r = 1 + steps(n / 2); else r = 1 + steps(3 * n + 1);
  }
  return r;
}
int main(void) {
  int best = 0;
  for (long i = 1; i < 2000000; i++) { int s = steps(i); if (s > best) best = s; }
  printf("%d\n", best);
}
