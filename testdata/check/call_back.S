/* An assembly frame between a throw and its catch. Each macro gives it a fault. */
    .syntax unified
    .thumb
    .section .text.call_back, "ax"

#ifdef INHERITED
    .type neighbour, %function
neighbour:
    .fnstart
    bx lr
    .fnend
    .size neighbour, . - neighbour
#endif

    .global call_back
    .type call_back, %function
call_back:
#if !defined NO_TABLE && !defined INHERITED
    .fnstart
#ifdef WRONG_REGISTER
    .save {r5, lr}
#else
    .save {r4, lr}
#endif
#if defined WRONG_FLOAT
    .vsave {d9}
#elif defined __ARM_FP
    .vsave {d8}
#endif
#ifndef FORGOTTEN_PAD
    .pad #16
#endif
#endif
    push {r4, lr}
#ifdef __ARM_FP
    vpush {d8}
#endif
    sub sp, #16
    mov r4, r0
#ifdef ONE_CALL_ONLY
    push {r0, lr}
    blx r4
    pop {r0, lr}
#endif
    blx r4
    add sp, #16
#ifdef __ARM_FP
    vpop {d8}
#endif
    pop {r4, pc}
#if !defined NO_TABLE && !defined INHERITED
    .fnend
#endif
    .size call_back, . - call_back
