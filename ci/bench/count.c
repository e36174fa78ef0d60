/* Counts the instructions of each step on RV32. QEMU's -icount makes the counter exact. */

#include "board.h"
#include "network.h"
#include "data.h"

static network_state state;
static network_output_t output[NETWORK_OUTPUT_SIZE];

static uint32_t instructions(void) {
  uint32_t count;
  __asm__ volatile("rdinstret %0" : "=r"(count) : : "memory");
  return count;
}

int main(void) {
  uint64_t total = 0;
  network_reset(&state);
  for (int step = 0; step < STEPS; step++) {
    uint32_t before = instructions();
    network_step(&state, frames[step], output);
    total += instructions() - before;
  }
  print_number(total / STEPS);
  return 0;
}
