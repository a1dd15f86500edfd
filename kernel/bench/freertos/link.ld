/* The micro:bit's memory, which the MPS2 has too. QEMU loads each section where it runs. */
ENTRY(reset)
SECTIONS
{
  .text 0 : { KEEP(*(.vectors)) *(.text* .rodata*) }
  .data 0x20000000 : { *(.data*) }
  .bss : { *(.bss* COMMON) }
  stack_top = 0x20004000;
}
