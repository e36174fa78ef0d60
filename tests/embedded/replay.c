/* Runs the frames in data.h, and prints each output element's bits as a number. */

#include "board.h"
#include "network.h"
#include "data.h"

static network_state state;

int main(void) {
  for (int sample = 0; sample < SAMPLES; sample++) {
    network_reset(&state);
    for (int step = 0; step < STEPS; step++) {
      static network_output_t output[NETWORK_OUTPUT_SIZE];
      network_step(&state, frames[sample * STEPS + step], output);
      for (int element = 0; element < NETWORK_OUTPUT_SIZE; element++) {
        union { uint32_t bits; network_output_t value; } word = {0};
        word.value = output[element];
        print_number(word.bits);
        print(" ");
      }
    }
  }
  return 0;
}
