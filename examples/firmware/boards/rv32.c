/* Start-up for QEMU's RISC-V "virt" board. */

/* A semihosting call is these three instructions, uncompressed and within one page. */
__asm__(".section .start, \"ax\"\n"
        ".globl start, semihost\n"
        "start:\n"
        "  la sp, stack_top\n"
        "  la t0, trap\n"
        "  csrw mtvec, t0\n"
        "  j run\n"
        ".balign 4\n"
        "trap:\n"
        "  j fail\n"
        ".balign 16\n"
        ".option push\n"
        ".option norvc\n"
        "semihost:\n"
        "  slli zero, zero, 0x1f\n"
        "  ebreak\n"
        "  srai zero, zero, 7\n"
        "  ret\n"
        ".option pop\n");
