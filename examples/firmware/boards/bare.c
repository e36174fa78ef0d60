/* What both bare-metal boards share: a console and an exit through semihosting, and the little
 * that a compiler expects of a C library. There is no .data section to copy. */

#include "board.h"
#include <stddef.h>

enum { WRITE_TEXT = 0x04, EXIT = 0x18, SUCCESS = 0x20026, FAILURE = 0x20023 };

void semihost(uintptr_t call, uintptr_t argument);
int main(void);
extern char bss_start[], bss_end[];

void print(const char *text) { semihost(WRITE_TEXT, (uintptr_t)text); }

void fail(void) { semihost(EXIT, FAILURE); }

/* The volatile pointers keep the compiler from turning these into calls to themselves. */
void *memset(void *to, int byte, size_t size) {
  for (volatile char *next = to; size--;)
    *next++ = byte;
  return to;
}

void *memcpy(void *to, const void *from, size_t size) {
  const char *source = from;
  for (volatile char *next = to; size--;)
    *next++ = *source++;
  return to;
}

void run(void) {
  memset(bss_start, 0, bss_end - bss_start);
  semihost(EXIT, main() == 0 ? SUCCESS : FAILURE);
}
