/* Follows a board's MEMORY. The section names are those of the chip vendors' own scripts. */
ENTRY(Reset_Handler)

SECTIONS
{
  .isr_vector : { KEEP(*(.isr_vector)) } > FLASH
  .text : { *(.text .text.*) } > FLASH
  .rodata : ALIGN(4) { *(.rodata .rodata.*) } > FLASH
  .init_array : ALIGN(4)
  {
    __init_array_start = .;
    KEEP(*(.init_array .init_array.*))
    __init_array_end = .;
  } > FLASH
  .ARM.exidx : { *(.ARM.exidx .ARM.exidx.*) } > FLASH

  .data : ALIGN(8)
  {
    _sdata = .;
    *(.ramfunc .ramfunc.* .data .data.*)
    . = ALIGN(8);
    _edata = .;
  } > RAM AT > FLASH
  _sidata = LOADADDR(.data);

  .bss (NOLOAD) : ALIGN(8)
  {
    _sbss = .;
    *(.bss .bss.* COMMON)
    . = ALIGN(8);
    _ebss = .;
  } > RAM

  _stack_end = _ebss;
  _stack_start = ORIGIN(RAM) + LENGTH(RAM);
}
