ENTRY(HopterReset)

SECTIONS
{
  .hopter_vector_table : { KEEP(*(.hopter_vector_table)) } > FLASH
  .text : { *(.text) } > FLASH
  .rodata : { *(.rodata) } > FLASH
  .ARM.extab : { *(.ARM.extab*) } > FLASH
  .ARM.exidx : { *(.ARM.exidx*) } > FLASH
  .task_words (NOLOAD) : { . += 0x20; } > RAM
  .data : { *(.data) } > RAM AT > FLASH
  .bss (NOLOAD) : { *(.bss) } > RAM AT > RAM

  _stack_start = ORIGIN(RAM) + LENGTH(RAM);
}
