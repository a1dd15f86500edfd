/* Rare shapes in ARMv7E-M instructions, with an FPU. Each writes its deepest word. */
#include "macros.inc"

leaf leaf_8, 8
leaf leaf_304, 304

//@ entry stores_with_writeback bounded exact
function stores_with_writeback
    str     lr, [sp, #-8]!
    strd    r4, r5, [sp, #-40]!
    stmdb   sp!, {r8-r11}
    strh    r0, [sp, #-16]!
    ldr     r0, [sp, #-24]!
    str     r0, [sp], #-32
    bl      leaf_8
    add     sp, #72
    ldmia   sp!, {r8-r11}
    ldrd    r4, r5, [sp], #40
    ldr     pc, [sp], #8
end stores_with_writeback

//@ entry float_pushes bounded exact
function float_pushes
    push    {r4, lr}
    vpush   {d8-d15}
    vpush   {s0-s1}
    vstmdb  sp!, {d1-d2}
    bl      leaf_8
    vldmia  sp!, {d1-d2}
    vpop    {s0-s1}
    vpop    {d8-d15}
    pop     {r4, pc}
end float_pushes

//@ entry wide_immediates bounded exact
function wide_immediates
    push    {r4, lr}
    sub.w   sp, sp, #0x2000
    subw    sp, sp, #0xa48
    movw    r4, #0x1238
    sub.w   sp, sp, r4
    bl      leaf_8
    add     sp, r4
    addw    sp, sp, #0xa48
    add.w   sp, sp, #0x2000
    pop     {r4, pc}
end wide_immediates

//@ entry conditional_return bounded exact
function conditional_return
    push    {r4, lr}
    movs    r0, #1
    cmp     r0, #0
    itt     eq
    moveq   r0, #2
    popeq   {r4, pc}
    it      ne
    blne    leaf_304
    pop     {r4, pc}
end conditional_return

//@ entry conditional_epilogue bounded exact
function conditional_epilogue
    push    {r4, lr}
    sub     sp, #48
    movs    r0, #1
    cmp     r0, #0
    ittt    eq
    addeq   sp, #48
    popeq   {r4, lr}
    beq.w   leaf_8
    bl      leaf_304
    add     sp, #48
    pop     {r4, pc}
end conditional_epilogue

//@ entry tail_call_by_cbz bounded exact
function tail_call_by_cbz
    movs    r0, #0
    cbz     r0, .Lnext_leaf
    bx      lr
end tail_call_by_cbz
.Lnext_leaf:
leaf next_leaf, 96

//@ entry halfword_table bounded exact
function halfword_table
    push    {r4, lr}
    movs    r0, #2
    cmp     r0, #2
    bhi     2f
    tbh     [pc, r0, lsl #1]
1:  .short  (2f - 1b) / 2, (2f - 1b) / 2, (3f - 1b) / 2
2:  pop     {r4, pc}
3:  bl      leaf_304
    pop     {r4, pc}
end halfword_table

/* Three entries and a byte of padding, with no range check. */
//@ entry odd_byte_table bounded exact
function odd_byte_table
    movs    r0, #2
    tbb     [pc, r0]
1:  .byte   (2f - 1b) / 2, (3f - 1b) / 2, (4f - 1b) / 2
    .balign 2
2:  bx      lr
3:  b.w     leaf_8
4:  b.w     leaf_304
end odd_byte_table

//@ entry jumps_by_load bounded exact
    .balign 4
function jumps_by_load
    ldr.w   pc, 1f
1:  .word   leaf_304
end jumps_by_load

//@ entry calls_by_movw_movt bounded exact
function calls_by_movw_movt
    push    {r4, lr}
    movw    ip, #:lower16:leaf_304
    movs    r0, #0
    movt    ip, #:upper16:leaf_304
    blx     ip
    pop     {r4, pc}
end calls_by_movw_movt

/* What the machine outliner makes of an epilogue: it pops its caller's frame. */
function pops_its_caller
    add     sp, #88
    pop.w   {r4, lr}
    b.w     leaf_304
end pops_its_caller

//@ entry outlined_epilogue bounded exact
function outlined_epilogue
    push    {r4, lr}
    sub     sp, #88
    b.w     pops_its_caller
end outlined_epilogue

//@ entry aligns_with_bic bounded
function aligns_with_bic
    push    {r7, lr}
    mov     r7, sp
    sub     r0, sp, #40
    bic     r0, r0, #63
    mov     sp, r0
    bl      leaf_8
    mov     sp, r7
    pop     {r7, pc}
end aligns_with_bic

/* Where SP points after this is known only at run time. */
//@ entry loads_sp_from_memory unbounded
function loads_sp_from_memory
    mov     r2, sp
    ldr     r0, =other_stack
    ldr     r1, [r0]
    mov     sp, r1
    push    {r2}
    mov     sp, r2
    bx      lr
    .ltorg
end loads_sp_from_memory

    .data
    .balign 4
other_stack: .word _stack_start - 1024
    .text

function main
    push    {r4, lr}
    measure stores_with_writeback
    measure float_pushes
    measure wide_immediates
    measure conditional_return
    measure conditional_epilogue
    measure tail_call_by_cbz
    measure halfword_table
    measure odd_byte_table
    measure jumps_by_load
    measure calls_by_movw_movt
    measure outlined_epilogue
    measure aligns_with_bic
    measure loads_sp_from_memory
    movs    r0, #0
    pop     {r4, pc}
    .ltorg
end main
