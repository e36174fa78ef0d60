#include <stdio.h>
int main(void) {
  int n; if (scanf("%d", &n) != 1) return 1;
  long inside = 0;
  for (int row = 0; row < n; row++) for (int column = 0; column < n; column++) {
    double x = 0, y = 0, cx = 2.0 * column / n - 1.5, cy = 2.0 * row / n - 1;
    for (int turn = 0; turn < 150; turn++) {
      double next = x * x - y * y + cx;
      y = 2 * x * y + cy;
      x = next;
    }
    if (x * x + y * y < 4) inside++;
  }
  printf("%ld\n", inside);
}
