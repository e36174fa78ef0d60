#include <stdio.h>
static int larger(int p, int q) { int r = p; if (q > p) r = q; return r; }
static signed char s[15000], u[15000];
static int row[15001];
int main(void) {
  int seed = 3;
  for (int i = 0; i < 15000; i++) { seed = (seed * 75 + 74) % 65537; s[i] = seed % 4; u[i] = seed / 7 % 4; }
  for (int i = 0; i < 15000; i++) {
    int diagonal = 0;
    for (int j = 0; j < 15000; j++) {
      int above = row[j + 1];
      if (s[i] == u[j]) row[j + 1] = diagonal + 1; else row[j + 1] = larger(above, row[j]);
      diagonal = above;
    }
  }
  printf("%d\n", row[15000]);
}
