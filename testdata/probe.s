/* Measures stack use by painting, for the Rust, C and assembly firmware alike.
 *
 * Each figure is printed over semihosting as a line `used NAME HEX`. Only ARMv6-M instructions
 * are used, and nothing is pushed until the paint has been read.
 */
    .syntax unified
    .thumb

    .equ PROBE_PAINT, 0xa5a5a5a5    /* FreeRTOS fills its task stacks with the same. */
    .equ PROBE_SYS_WRITEC, 0x03
    .equ PROBE_SYS_WRITE0, 0x04
    .equ PROBE_SYS_EXIT, 0x18

    .macro probe_function name
    .global \name
    .type \name, %function
    .thumb_func
\name:
    .endm

    .pushsection .bss.probe, "aw", %nobits
    .balign 4
probe_current:
    .space 8                        /* The name and the SP given to probe_begin. */
    .popsection

    .pushsection .rodata.probe, "a", %progbits
.Lprobe_used:   .asciz "used "
.Lprobe_system: .asciz "system"
.Lprobe_digits: .ascii "0123456789abcdef"
.Lprobe_space:  .asciz " "
.Lprobe_end:    .asciz "\n"
    .popsection

    .pushsection .text.probe, "ax", %progbits
    .balign 4

/* void probe_begin(const char *name): paints the main stack below the caller's SP. */
probe_function probe_begin
    ldr     r2, =probe_current
    mov     r1, sp
    stmia   r2!, {r0, r1}
    ldr     r0, =_stack_end
    ldr     r2, =PROBE_PAINT
2:  stmia   r0!, {r2}
    cmp     r0, r1
    blo     2b
    bx      lr
    .size probe_begin, . - probe_begin

/* void probe_end(void): reports the use since probe_begin, then that of the whole main stack. */
probe_function probe_end
    ldr     r0, =_stack_end
    mov     ip, lr
    bl      probe_first_written
    mov     r1, ip
    push    {r0, r1}
    ldr     r2, =probe_current
    ldr     r1, [r2, #4]
    subs    r1, r1, r0
    ldr     r0, [r2]
    bl      probe_report
    ldr     r0, [sp]
    ldr     r1, =_stack_start
    subs    r1, r1, r0
    ldr     r0, =.Lprobe_system
    bl      probe_report
    pop     {r0, pc}
    .size probe_end, . - probe_end

/* void *probe_first_written(void *bottom): the lowest word of a stack that has lost its paint. */
probe_function probe_first_written
    ldr     r2, =PROBE_PAINT
2:  ldmia   r0!, {r1}
    cmp     r1, r2
    beq     2b
    subs    r0, #4
    bx      lr
    .size probe_first_written, . - probe_first_written

    .macro probe_print text
    ldr     r1, =\text
    movs    r0, #PROBE_SYS_WRITE0
    bkpt    0xab
    .endm

/* void probe_report(const char *name, unsigned bytes) */
probe_function probe_report
    movs    r2, r0
    movs    r3, r1
    probe_print .Lprobe_used
    movs    r1, r2
    movs    r0, #PROBE_SYS_WRITE0
    bkpt    0xab
    probe_print .Lprobe_space
    movs    r2, #8
2:  lsrs    r0, r3, #28
    ldr     r1, =.Lprobe_digits
    adds    r1, r1, r0
    movs    r0, #PROBE_SYS_WRITEC
    bkpt    0xab
    lsls    r3, r3, #4
    subs    r2, #1
    bne     2b
    probe_print .Lprobe_end
    bx      lr
    .size probe_report, . - probe_report

/* noreturn void probe_exit(int failed) */
probe_function probe_exit
    ldr     r1, =0x20026            /* ADP_Stopped_ApplicationExit */
    cmp     r0, #0
    beq     2f
    subs    r1, #3                  /* ADP_Stopped_RunTimeErrorUnknown */
2:  movs    r0, #PROBE_SYS_EXIT
    bkpt    0xab
3:  b       3b
    .size probe_exit, . - probe_exit

    .ltorg
    .popsection
