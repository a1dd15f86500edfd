/* What the C and C++ test firmware shares: the probe (see probe.s), and ways to use up stack. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#define C_LINKAGE extern "C"
#else
#define C_LINKAGE
#endif

void probe_begin(const char *name);
void probe_end(void);
void *probe_first_written(void *bottom);
void probe_report(const char *name, unsigned bytes);
__attribute__((noreturn)) void probe_exit(int failed);

#ifdef __cplusplus
}
#endif

#define NOINLINE __attribute__((noinline))

/* Defines a function for MEASURE. */
#define ENTRY(name) C_LINKAGE __attribute__((used, noinline)) void name(void)

#ifdef __ARM_FP
#define SCRATCH_FPU , "d0", "d1", "d2", "d3", "d4", "d5", "d6", "d7"
#else
#define SCRATCH_FPU
#endif

/* The three calls share a statement so that all see the same SP. */
#define MEASURE(name)                                                                              \
    do {                                                                                           \
        register const char *label __asm__("r0") = #name;                                          \
        __asm__ volatile("bl probe_begin\n bl " #name "\n bl probe_end"                            \
                         : "+r"(label)                                                             \
                         :                                                                         \
                         : "r1", "r2", "r3", "ip", "lr", "cc", "memory" SCRATCH_FPU);              \
    } while (0)

/* Makes the compiler hold that the pointee is read and written. */
#define ESCAPE(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")

/* The value, hidden from the optimiser. */
#define OPAQUE(value)                                                                              \
    ({                                                                                             \
        __typeof__(value) hidden = (value);                                                        \
        ESCAPE(&hidden);                                                                           \
        hidden;                                                                                    \
    })

/* Puts `bytes` in the frame, and writes the deepest of them. */
#define HOLD(bytes)                                                                                \
    char held[bytes];                                                                              \
    held[0] = 0;                                                                                   \
    ESCAPE(held)

/* Defines `burn_BYTES`, a leaf with a frame of that size. */
#define DEFINE_BURN(bytes)                                                                         \
    static NOINLINE void burn_##bytes(void) { HOLD(bytes); }

#define REGISTER(address) (*(volatile uint32_t *)(address))

static inline void barrier(void) { __asm__ volatile("dsb\n isb" ::: "memory"); }
