ENTRY(start)

SECTIONS {
  .text : { KEEP(*(.start)) *(.text*) *(.rodata*) *(.srodata*) *(.ARM.exidx*) } > FLASH
  .bss : { bss_start = .; *(.sbss*) *(.bss*) bss_end = .; } > RAM
  .data : { *(.sdata*) *(.data*) } > RAM
  ASSERT(SIZEOF(.data) == 0, "the start-up code does not copy .data")
  stack_top = ORIGIN(RAM) + LENGTH(RAM);
}
