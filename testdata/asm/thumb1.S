/* Rare shapes in ARMv6-M instructions. Each writes its deepest word, so the truth is exact. */
#include "macros.inc"

leaf leaf_16, 16
leaf leaf_200, 200

//@ entry falls_into_next_symbol bounded exact
function falls_into_next_symbol
    push    {r4, lr}
    sub     sp, #32
end falls_into_next_symbol
function second_half
    bl      leaf_200
.Lshared_epilogue:
    add     sp, #32
    pop     {r4, pc}
end second_half

//@ entry borrows_an_epilogue bounded exact
function borrows_an_epilogue
    push    {r4, lr}
    sub     sp, #32
    bl      leaf_16
    b       .Lshared_epilogue
end borrows_an_epilogue

//@ entry has_no_size bounded exact
function has_no_size
    push    {r4-r6, lr}
    bl      .Lhas_no_symbol
    pop     {r4-r6, pc}

    .balign 4
    .word   0xb0ffb0ff              /* Filler that would read as `sub sp, #508`. */

function before_the_nameless
    bx      lr
end before_the_nameless
.Lhas_no_symbol:
    push    {r0-r2, lr}
    bl      leaf_16
    pop     {r0-r2, pc}

//@ entry conditional_tail_call bounded exact
function conditional_tail_call
    movs    r0, #1
    cmp     r0, #0
    bne     .Lnear_leaf
    bx      lr
end conditional_tail_call
.Lnear_leaf:
leaf near_leaf, 72

//@ entry frame_size_in_register bounded exact
function frame_size_in_register
    push    {r4, lr}
    ldr     r4, =-6000
    add     sp, r4
    bl      leaf_16
    movs    r4, #6000 / 48
    movs    r0, #48
    muls    r4, r0, r4
    add     sp, r4
    pop     {r4, pc}
    .ltorg
end frame_size_in_register

//@ entry sp_through_register bounded exact
function sp_through_register
    push    {r7, lr}
    mov     r7, sp
    mov     r0, sp
    subs    r0, #120
    mov     sp, r0
    bl      leaf_16
    mov     sp, r7
    bl      leaf_16
    pop     {r7, pc}
end sp_through_register

//@ entry bl_as_a_jump bounded exact
function bl_as_a_jump
    push    {r4, lr}
    movs    r4, #3
1:  subs    r4, #1
    beq     2f
    bl      1b
2:  bl      3f
    .balign 4
    .word   0xb5ffb5ff              /* Data that would read as `push {r0-r7, lr}`. */
3:  bl      leaf_200
    pop     {r4, pc}
end bl_as_a_jump

/* As a variadic function does: LR is not the last word to go. */
//@ entry returns_through_r3 bounded exact
function returns_through_r3
    push    {r0-r3}
    push    {r4, lr}
    bl      leaf_16
    pop     {r4}
    pop     {r3}
    add     sp, #16
    bx      r3
end returns_through_r3

//@ entry jumps_by_pop bounded exact
function jumps_by_pop
    push    {r0, r1}
    ldr     r0, =leaf_200
    str     r0, [sp, #4]
    pop     {r0, pc}
    .ltorg
end jumps_by_pop

//@ entry calls_a_constant bounded exact
function calls_a_constant
    push    {r4, lr}
    ldr     r4, =leaf_200
    bl      leaf_16
    blx     r4
    pop     {r4, pc}
    .ltorg
end calls_a_constant

/* The helper returns with SP lower than it found it. */
function reserve_64
    sub     sp, #64
    bx      lr
end reserve_64

function release_64_and_return
    add     sp, #64
    pop     {r4, pc}
end release_64_and_return

//@ entry helpers_move_sp bounded exact
function helpers_move_sp
    push    {r4, lr}
    bl      reserve_64
    bl      leaf_200
    b       release_64_and_return
end helpers_move_sp

/* libgcc's helpers find their table at the return address. */
    .macro case_helper name, helper, entry, shift, alignment
function \name
    push    {r4, lr}
    movs    r0, #1
    b       2f
1:  bl      leaf_200
    pop     {r4, pc}
2:  bl      \helper
    .balign \alignment
3:  \entry  (4f - 3b) / \shift, (1b - 3b) / \shift
4:  pop     {r4, pc}
end \name
    .endm

//@ entry signed_byte_table bounded exact
case_helper signed_byte_table, __gnu_thumb1_case_sqi, .byte, 2, 2
//@ entry signed_halfword_table bounded exact
case_helper signed_halfword_table, __gnu_thumb1_case_shi, .short, 2, 2
//@ entry word_table bounded exact
case_helper word_table, __gnu_thumb1_case_si, .word, 1, 4

/* If the trap fell through, the large frame after it would be charged. */
//@ entry ends_in_a_trap bounded exact
function ends_in_a_trap
    push    {r4, lr}
    bl      leaf_16
    cmp     r0, #0
    bne     1f
    pop     {r4, pc}
1:  udf     #0
end ends_in_a_trap
leaf after_the_trap, 400

/* Identical functions, merged: a plain one and a drop handler share an address. */
#define DROP_KEY _ZN50_$LT$app..Key$u20$as$u20$core..ops..drop..Drop$GT$4drop17h0123456789abcdefE
function DROP_KEY
leaf erase_key, 128
end DROP_KEY

//@ entry calls_an_alias_of_drop bounded exact in-drop
function calls_an_alias_of_drop
    push    {r4, lr}
    bl      erase_key
    pop     {r4, pc}
end calls_an_alias_of_drop

//@ entry pushes_in_a_loop unbounded
function pushes_in_a_loop
    mov     r2, sp
    ldr     r0, =repeats
    ldr     r0, [r0]
1:  push    {r0}
    subs    r0, #1
    bne     1b
    mov     sp, r2
    bx      lr
    .ltorg
end pushes_in_a_loop

    .data
    .balign 4
repeats: .word 40
    .text

function main
    push    {r4, lr}
    measure falls_into_next_symbol
    measure borrows_an_epilogue
    measure has_no_size
    measure conditional_tail_call
    measure frame_size_in_register
    measure sp_through_register
    measure bl_as_a_jump
    measure returns_through_r3
    measure jumps_by_pop
    measure calls_a_constant
    measure helpers_move_sp
    measure signed_byte_table
    measure signed_halfword_table
    measure word_table
    measure ends_in_a_trap
    measure calls_an_alias_of_drop
    measure pushes_in_a_loop
    movs    r0, #0
    pop     {r4, pc}
    .ltorg
end main
