/* Follows c/runtime/link.ld, and adds what libgcc's unwinder, libsupc++ and newlib's heap need. */
SECTIONS
{
  .ARM.extab : { *(.ARM.extab .ARM.extab.*) } > FLASH
}

__exidx_start = ADDR(.ARM.exidx);
__exidx_end = __exidx_start + SIZEOF(.ARM.exidx);
end = _ebss;
__dso_handle = 0;
