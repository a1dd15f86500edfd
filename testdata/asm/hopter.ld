/* The layout of an image of the original Hopter: task-local words first in RAM. */
ENTRY(HopterReset)

SECTIONS
{
  .hopter_vector_table : { KEEP(*(.hopter_vector_table)) } > FLASH
  .text : { *(.text .text.*) } > FLASH
  .rodata : { *(.rodata .rodata.*) } > FLASH
  .bss (NOLOAD) : { . += 0x20; *(.bss .bss.*) . = ALIGN(8); } > RAM

  _stack_end = ADDR(.bss) + SIZEOF(.bss);
  _stack_start = ORIGIN(RAM) + LENGTH(RAM);
}
