/* Follows a board's MEMORY. The section names are those of the chip vendors' own scripts. */
ENTRY(Reset_Handler)

SECTIONS
{
  .isr_vector : { KEEP(*(.isr_vector)) } > FLASH
  .text : { *(.text .text.*) } > FLASH
  .rodata : ALIGN(4) { *(.rodata .rodata.*) } > FLASH
  .tables : ALIGN(4)
  {
    KEEP(*(SORT(.table.boot.*)))
    _scommands = .;
    KEEP(*(SORT(.table.shell.*)))
    _ecommands = .;
    __init_start = .;
    KEEP(*(.table.early.*))
    __init_late_start = .;
    KEEP(*(.table.late.*))
    __init_end = .;
  } > FLASH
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
    KEEP(*(SORT(.ram_table.step.*)))
    . = ALIGN(4);
    __devices_start = .;
    KEEP(*(SORT(.ram_table.device.*)))
    __devices_end = .;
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
