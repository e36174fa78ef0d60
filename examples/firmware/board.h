/* What a program needs from its board. The board's start-up code calls main. */

#ifndef BOARD_H
#define BOARD_H

#include <stdint.h>

void print(const char *text);

static inline void print_number(uint32_t number) {
  char digits[11], *first = digits + sizeof digits;
  *--first = 0;
  do {
    *--first = '0' + number % 10;
  } while (number /= 10);
  print(first);
}

#endif
