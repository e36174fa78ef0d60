/* Start-up for Arm's MPS2 board with a Cortex-M4F. */

#include <stdint.h>

void run(void), fail(void);
extern char stack_top[];

void semihost(uintptr_t call, uintptr_t argument) {
  register uintptr_t r0 __asm__("r0") = call, r1 __asm__("r1") = argument;
  __asm__ volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
}

void start(void) {
  *(volatile uint32_t *)0xe000ed88 |= 0xf << 20; /* CPACR: switch the FPU on. */
  __asm__ volatile("dsb; isb");
  run();
}

__attribute__((section(".start"), used)) static const struct {
  char *stack;
  void (*reset)(void), (*nmi)(void), (*hard_fault)(void);
} vectors = {stack_top, start, fail, fail};
