/* An image shaped like those of the original Hopter compiler, for ARMv6-M and ARMv7-M.
 *
 * Each prologue compares the free stack with its frame, and asks for more with an `svc` that is
 * followed by two halfwords of data. No mapping symbol marks them.
 */
#include "macros.inc"

#define STACK_LIMIT 0x20000000
#define EXTEND 255
#define EXTEND_FOR_DROP 254

#define IDLE_TASK _ZN6hopter8schedule4idle9idle_task17h5d1c0a3e9b7f2468E
#define MAIN_ENTRY _ZN6hopter4task10trampoline10task_entry17h0a1b2c3d4e5f6071E
#define LOGGER_ENTRY _ZN6hopter4task10trampoline10task_entry17h8192a3b4c5d6e7f8E
#define RESTARTABLE_ENTRY _ZN6hopter4task10trampoline22restartable_task_entry17h13579bdf02468aceE
#define DROP_FILE _ZN4core3ptr30drop_in_place$LT$app..File$GT$17hfedcba9876543210E

    .macro check_stack frame, service
#if __ARM_ARCH_ISA_THUMB == 2
    mov.w   ip, #STACK_LIMIT
    ldr.w   ip, [ip]
    subs.w  ip, sp, ip
    .if \frame < 1024
    cmp.w   ip, #\frame
    .else
    subw    ip, ip, #\frame
    cmp.w   ip, #0
    .endif
#else
    push    {r0, r1}
    movs    r0, #1
    lsls    r0, #29
    ldr     r0, [r0]
    mov     r1, sp
    subs    r1, r1, r0
    .if \frame < 256
    movs    r0, #\frame
    .elseif \frame < 1024
    movs    r0, #\frame / 4
    lsls    r0, #2
    .else
    movs    r0, #\frame >> 8
    lsls    r0, #8
    adds    r0, #\frame & 0xff
    .endif
    cmp     r1, r0
    pop     {r0, r1}
#endif
    bge     1f
    svc     #\service
    .inst.n \frame / 4
    .inst.n 0
1:
    .endm

/* A function with a frame of `frame` bytes that calls `callee`, if there is one. */
    .macro checked name, frame, callee, service=EXTEND
function \name
    check_stack \frame, \service
    push    {r7, lr}
    .rept (\frame - 8) / 8
    sub     sp, #8
    .endr
    movs    r0, #0
    str     r0, [sp]
    .ifnb \callee
    bl      \callee
    .endif
    .rept (\frame - 8) / 8
    add     sp, #8
    .endr
    pop     {r7, pc}
end \name
    .endm

checked write_block, 1280
checked DROP_FILE, 24, write_block, EXTEND_FOR_DROP
checked blink, 56

//@ entry __main_trampoline bounded exact outside-drop
checked __main_trampoline, 320, blink
//@ entry log_to_file bounded exact in-drop
checked log_to_file, 96, DROP_FILE
//@ entry poll_radio bounded exact
checked poll_radio, 640

checked MAIN_ENTRY, 16, __main_trampoline
checked LOGGER_ENTRY, 16, log_to_file
checked RESTARTABLE_ENTRY, 32, poll_radio
checked IDLE_TASK, 8
checked __hopter_tim2_trampoline, 40, blink

function TIM2
    push    {r0-r2, lr}
    bl      __hopter_tim2_trampoline
    pop     {r0-r2, pc}
end TIM2

/* The stack is large enough, so no prologue should ever ask for more. */
function unexpected
    movs    r0, #1
    bl      probe_exit
end unexpected

function HopterReset
    ldr     r0, =STACK_LIMIT
    ldr     r1, =_stack_end
    str     r1, [r0]
    /* The kernel would write these to each new task's first exception frame. */
    ldr     r0, =MAIN_ENTRY
    ldr     r1, =LOGGER_ENTRY
    ldr     r2, =RESTARTABLE_ENTRY
    ldr     r3, =IDLE_TASK
    measure __main_trampoline
    measure log_to_file
    measure poll_radio
    movs    r0, #0
    bl      probe_exit
    .ltorg
end HopterReset

    .section .hopter_vector_table, "a", %progbits
    .word   _stack_start, HopterReset, unexpected, unexpected
    .fill   7, 4, 0
    .word   unexpected, 0, 0, unexpected, unexpected
    .word   TIM2
