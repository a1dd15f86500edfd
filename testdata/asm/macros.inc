    .syntax unified
    .thumb
    .text

    .macro function name
    .global \name
    .type \name, %function
    .thumb_func
\name:
    .endm

    .macro end name
    .size \name, . - \name
    .endm

/* A leaf that writes the deepest word of a frame of `bytes`. */
    .macro leaf name, bytes
function \name
    sub     sp, #\bytes
    movs    r0, #0
    str     r0, [sp]
    add     sp, #\bytes
    bx      lr
end \name
    .endm

    .macro measure name
    .pushsection .rodata
.Lname_\name: .asciz "\name"
    .popsection
    ldr     r0, =.Lname_\name
    bl      probe_begin
    bl      \name
    bl      probe_end
    .endm
