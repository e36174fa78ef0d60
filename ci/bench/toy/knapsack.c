#include <stdio.h>
static int best[100001];
int main(void) {
  int seed = 7;
  for (int item = 0; item < 4000; item++) {
    seed = (seed * 75 + 74) % 65537;
    int w = 1 + seed % 500, v = 1 + seed % 991;
    for (int k = 0; k < 100001 - w; k++) {
      int c = 100000 - k;
      if (best[c - w] + v > best[c]) best[c] = best[c - w] + v;
    }
  }
  printf("%d\n", best[100000]);
}
