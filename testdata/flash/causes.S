/* Something of every cause of flash, at a size that can be counted here. For ARMv7-M.
 *
 * The test adds up the `//@ cause` lines. The linker has its say in the unwind index.
 */
#include "../asm/macros.inc"

#define BOUNDS_CHECK _ZN4core9panicking18panic_bounds_check17h0000000000000001E
#define PANIC_FMT _ZN4core9panicking9panic_fmt17h0000000000000002E
#define FMT_WRITE _ZN4core3fmt5write17h0000000000000003E
#define DROP_FILE _ZN4core3ptr30drop_in_place$LT$app..File$GT$17h0000000000000004E
#define MORE_STACK _ZN6hopter4task15segmented_stack10more_stack17h0000000000000005E
#define SORT_BYTES _ZN3app4sort17h0000000000000006E
#define SORT_WORDS _ZN3app4sort17h0000000000000007E

    .macro sized name, bytes
function \name
    .rept \bytes / 2 - 1
    nop
    .endr
    bx      lr
end \name
    .endm

    .macro object name, bytes, value
    .type \name, %object
\name:
    .fill   \bytes, 1, \value
    .size \name, \bytes
    .endm

//@ cause code 60
function HopterReset
    bl      index
    bl      unwrap
    bl      owner
    bl      guarded
    bl      DROP_FILE
    bl      FMT_WRITE
    bl      __aeabi_uidiv
    bl      SORT_BYTES
    bl      SORT_WORDS
    bl      lookup
    ldr     r0, =.Lvtable
    ldr     r0, =counter
    ldr     r0, =buffer
1:  b       1b
    .ltorg
end HopterReset

//@ cause formatting 40
sized FMT_WRITE, 40
//@ cause builtins 24
sized __aeabi_uidiv, 24
//@ cause guard-runtime 12
sized MORE_STACK, 12
//@ cause code 68
sized SORT_BYTES, 28
sized SORT_WORDS, 36
sized method, 4

/* Its table has no symbol. */
//@ cause code 12
//@ cause constants 100
function lookup
    movw    r1, #:lower16:.Ltable
    movt    r1, #:upper16:.Ltable
    ldrb    r0, [r1, r0]
    bx      lr
end lookup

/* All but the return, and the location. */
//@ cause code 2
//@ cause bounds-checks 30
function index
    cmp     r0, #4
    bhs     1f
    bx      lr
1:  ldr     r2, =.Lindex_location
    bl      BOUNDS_CHECK
    .ltorg
end index

//@ cause bounds-checks 4
function BOUNDS_CHECK
    bl      PANIC_FMT
end BOUNDS_CHECK

/* All but the return, and the message, the location and the file's name. */
//@ cause code 2
//@ cause panics 58
function unwrap
    cbz     r0, 1f
    bx      lr
1:  ldr     r0, =.Lmessage
    ldr     r1, =.Lunwrap_location
    bl      PANIC_FMT
    .ltorg
end unwrap

//@ cause panics 4
function PANIC_FMT
    nop
1:  b       1b
end PANIC_FMT

/* The table has the personality, a word of opcodes and an LSDA of one row. */
//@ cause code 8
//@ cause landing-pads 8
//@ cause unwind-tables 16
function owner
    .fnstart
    .personality rust_eh_personality
    .save   {r7, lr}
    push    {r7, lr}
    bl      unwrap
    pop     {r7, pc}
    bl      clean_up
    bl      _Unwind_Resume
    .handlerdata
GCC_except_table0:
    .byte   0xff, 0xff, 1, 4
    .byte   2, 4, 8, 0
    .text
    .fnend
end owner

/* Only the pad calls the first, and only the unwinder the second. */
//@ cause landing-pads 20
sized clean_up, 20
//@ cause unwinder 48
sized find_pad, 32
sized rust_eh_personality, 8
function _Unwind_Resume
    bl      find_pad
    nop
1:  b       1b
end _Unwind_Resume

//@ cause stack-guards 24
//@ cause code 4
function guarded
    mov.w   ip, #0x20000000
    ldr.w   ip, [ip]
    subs.w  ip, sp, ip
    cmp.w   ip, #8
    bge     1f
    svc     #255
    .inst.n 2
    .inst.n 0
1:  push    {r7, lr}
    pop     {r7, pc}
end guarded

/* The two `nop`s and the return are its own. */
//@ cause drop-guards 22
//@ cause drop-glue 6
function DROP_FILE
    movs    r1, #4
    movt    r1, #0x2000
    ldr     r2, [r1]
    movs    r3, #1
    str     r3, [r1]
    nop
    nop
    str     r2, [r1]
    ldr     r3, [r1, #4]
    cbz     r3, 1f
    ldr     r3, [r1, #8]
    blx     r3
1:  bx      lr
end DROP_FILE

//@ cause code 2
//@ cause padding 2
sized unexpected, 2
    .balign 4

    .section .rodata
    .balign 4
.Lindex_location:
    .word   .Lfile, 11, 7, 5
.Lunwrap_location:
    .word   .Lfile, 11, 9, 5
.Lmessage:
    .ascii  "no value here"
.Lfile:
    .ascii  "src/main.rs"
//@ cause vtables 16
.Lvtable:
    .word   0, 8, 4, method
.Ltable:
    .fill   100, 1, 0x5a
//@ cause constants 32
object unused_font, 32, 0x11
//@ cause unknown 12
    .fill   12, 1, 0x22

    .data
//@ cause variables 8
object counter, 8, 1

    .bss
object buffer, 64, 0

//@ cause vector-table 64
    .section .hopter_vector_table, "a", %progbits
    .word   _stack_start, HopterReset, unexpected, unexpected
    .fill   7, 4, 0
    .word   MORE_STACK, 0, 0, unexpected, unexpected
