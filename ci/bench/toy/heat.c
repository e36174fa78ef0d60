#include <stdio.h>
static double a[250000], b[250000];
int main(void) {
  a[125250] = 1000000.0;
  for (int t = 0; t < 2000; t++) {
    for (int y = 1; y < 499; y++)
      for (int x = 1; x < 499; x++) {
        int i = y * 500 + x;
        b[i] = 0.01 + 0.25 * (a[i - 1] + a[i + 1] + a[i - 500] + a[i + 500]);
      }
    for (int i = 0; i < 250000; i++) a[i] = b[i];
  }
  printf("%f\n", a[125250]);
}
