/* Part of the memory of an MPS2 with a Cortex-M4F */
MEMORY
{
  FLASH : ORIGIN = 0x00000000, LENGTH = 256K
  RAM   : ORIGIN = 0x20000000, LENGTH = 96K
}
