/* Classifies the test images: the class is the output that spikes most. */

#include "board.h"
#include "data.h"
#include "network.h"

static network_state state;

static int classify(const uint64_t *image) {
  int32_t counts[NETWORK_OUTPUT_SIZE] = {0};
  network_reset(&state);
  for (int step = 0; step < STEPS; step++) {
    network_input_t input[NETWORK_INPUT_SIZE];
    network_output_t output[NETWORK_OUTPUT_SIZE];
    for (int pixel = 0; pixel < NETWORK_INPUT_SIZE; pixel++)
      input[pixel] = image[step] >> pixel & 1;
    network_step(&state, input, output);
    for (int digit = 0; digit < NETWORK_OUTPUT_SIZE; digit++)
      counts[digit] += output[digit];
  }
  int best = 0;
  for (int digit = 1; digit < NETWORK_OUTPUT_SIZE; digit++)
    if (counts[digit] > counts[best])
      best = digit;
  return best;
}

int main(void) {
  int correct = 0;
  for (int sample = 0; sample < SAMPLES; sample++)
    correct += classify(&frames[sample * STEPS]) == labels[sample];
  print_number(correct);
  print(" of ");
  print_number(SAMPLES);
  print(" digits are right\n");
  return 0;
}
