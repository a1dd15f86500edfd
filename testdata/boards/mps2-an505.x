/* Part of the Secure memory of an MPS2 with a Cortex-M33 */
MEMORY
{
  FLASH : ORIGIN = 0x10000000, LENGTH = 512K
  RAM   : ORIGIN = 0x38000000, LENGTH = 128K
}
