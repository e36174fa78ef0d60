/* A Linux process, whose C library does the start-up. */

#include "board.h"
#include <stdio.h>

void print(const char *text) { fputs(text, stdout); }
