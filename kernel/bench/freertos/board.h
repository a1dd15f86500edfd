/* The devices of ../../support, and semihosting. */

#include <stdint.h>

#define REGISTER(address) (*(volatile uint32_t *)(address))

#ifdef __ARM_ARCH_6M__
#define TIMER(n, offset) REGISTER(0x40008000 + 0x1000 * (n) + (offset))
enum { HIGH_PRIORITY = 0, NORMAL_PRIORITY = 64, MIN_PRIORITY = 128 };

static inline void run(int n) { TIMER(n, 0x508) = 3, TIMER(n, 0x510) = 0, TIMER(n, 0) = 1; }
static inline void start(int n, uint32_t cycles) {
    TIMER(n, 0xC) = 1, TIMER(n, 0x540) = cycles, TIMER(n, 0x200) = 1, TIMER(n, 0x304) = 1 << 16;
    run(n);
}
static inline void stop(int n) { TIMER(n, 4) = 1; }
static inline void acknowledge(int n) { TIMER(n, 0x140) = 0; }
static inline uint32_t overdue(int n, uint32_t period) {
    (void)period;
    return TIMER(n, 0x44) = 1, TIMER(n, 0x544);
}
static inline void start_stopwatch(void) { run(2); }
static inline uint32_t now(void) { return TIMER(2, 0x40) = 1, TIMER(2, 0x540); }
#else
#define TIMER(n, offset) REGISTER(0x40000000 + 0x1000 * (n) + (offset))
enum { HIGH_PRIORITY = 64, NORMAL_PRIORITY = 96, MIN_PRIORITY = 160 };

static inline void start(int n, uint32_t cycles) { TIMER(n, 8) = cycles - 1, TIMER(n, 0) = 9; }
static inline void stop(int n) { TIMER(n, 0) = 0; }
static inline void acknowledge(int n) { TIMER(n, 0xC) = 1; }
static inline uint32_t overdue(int n, uint32_t period) { return period - 1 - TIMER(n, 4); }
static inline void start_stopwatch(void) { TIMER(2, 8) = 0x82; }
static inline uint32_t now(void) { return ~TIMER(2, 4); }
#endif

/* On both boards the timers have the interrupts 8 and 9. */
static inline void enable_timers(uint32_t priority0, uint32_t priority1) {
    REGISTER(0xE000E408) = priority0 | priority1 << 8;
    REGISTER(0xE000E100) = 3 << 8;
}

static inline void raise_timer1(void) {
    REGISTER(0xE000E200) = 1 << 9;
    __asm volatile("dsb\n isb" ::: "memory");
}

static inline uint32_t semihost(uint32_t operation, const void *argument) {
    register uint32_t r0 __asm("r0") = operation;
    register const void *r1 __asm("r1") = argument;
    __asm volatile("bkpt 0xAB" : "+r"(r0) : "r"(r1) : "memory");
    return r0;
}
