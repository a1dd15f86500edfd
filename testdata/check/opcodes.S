/* An entry for every form of unwind opcode that a Cortex-M has a use for. Nothing calls them. */
    .syntax unified
    .thumb
    .text

    .global main
    .type main, %function
main:
    bx lr

    .macro entry bytes:vararg
    .fnstart
    .unwind_raw 0, \bytes
    nop
    .fnend
    .endm

    .set byte, 0
    .rept 256
    .if byte < 0x80 || (byte >= 0x90 && byte < 0xB0 && byte != 0x9D && byte != 0x9F)
    entry byte
    .elseif byte < 0x90
    entry byte, 0x00
    entry byte, 0xA5
    .elseif byte == 0xB1
    entry byte, 0x0B
    .elseif byte == 0xB2
    entry byte, 0x05
    entry byte, 0x85, 0x83, 0x01, 0x3F, 0xA9
    .elseif byte == 0xB3 || byte == 0xC8 || byte == 0xC9
    entry byte, 0x23
    .elseif (byte >= 0xB8 && byte < 0xC0) || (byte >= 0xD0 && byte < 0xD8)
    entry byte
    .endif
    .set byte, byte + 1
    .endr
