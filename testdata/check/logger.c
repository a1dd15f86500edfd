/* A small program that every rule accepts. Each macro makes a near twin that one rule rejects. */
#include "harness.h"

#ifndef LINE_LENGTH
#define LINE_LENGTH 200
#endif

static volatile uint32_t samples;

#ifdef MOVED
/* Shifts every address and nothing else. */
static NOINLINE void calibrate(void) { __asm__ volatile(".rept 100\n nop\n .endr"); }
#else
static void calibrate(void) {}
#endif

static NOINLINE void format_line(void) { HOLD(LINE_LENGTH); }

static NOINLINE void walk(unsigned depth)
{
#ifdef RECURSIVE
    if (depth > 0)
        walk(depth - 1);
#endif
    ESCAPE(depth);
}

static NOINLINE uint32_t take_samples(void)
{
    uint32_t taken;
#ifdef MASKING
    __asm__ volatile("mrs r1, primask\n"
                     "cpsid i\n"
                     "ldr %0, [%1]\n"
                     "movs r2, #0\n"
                     "str r2, [%1]\n"
                     "msr primask, r1"
                     : "=&r"(taken)
                     : "r"(&samples)
                     : "r1", "r2", "cc", "memory");
#else
    /* Lifting a mask is no masking. */
    __asm__ volatile("msr basepri, %0\n cpsie i" : : "r"(0));
    taken = __atomic_exchange_n(&samples, 0, __ATOMIC_RELAXED);
#endif
    return taken;
}

#ifdef MASKING
static inline void __set_BASEPRI(uint32_t level) { __asm__ volatile("msr basepri, %0" : : "r"(level)); }
#endif

void ADC_IRQHandler(void)
{
    samples++;
    format_line();
}

void UART_IRQHandler(void)
{
#ifdef MASKING
    __set_BASEPRI(0x40);
#endif
    walk(OPAQUE(2));
#ifdef MASKING
    __set_BASEPRI(0);
#endif
}

int main(void)
{
    calibrate();
    walk(OPAQUE(3));
    return (int)take_samples();
}
