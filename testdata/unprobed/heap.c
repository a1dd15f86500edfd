/* Grows a heap up from the end of its statics, prints, and exits with a status of its own. */
#include "harness.h"

enum { SYS_WRITE = 0x05, SYS_OPEN = 0x01, SYS_EXIT_EXTENDED = 0x20 };

extern volatile uint32_t _ebss[];

static uintptr_t semihost(uintptr_t operation, const uintptr_t *arguments)
{
    register uintptr_t r0 __asm__("r0") = operation;
    register const uintptr_t *r1 __asm__("r1") = arguments;
    __asm__ volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
    return r0;
}

int main(void)
{
    HOLD(400);
    for (int word = 0; word < 1000; word++)
        _ebss[word] = 0;
    uintptr_t output = semihost(SYS_OPEN, (uintptr_t[]){(uintptr_t) ":tt", 4, 3});
    semihost(SYS_WRITE, (uintptr_t[]){output, (uintptr_t) "heap is ready\n", 14});
    return semihost(SYS_EXIT_EXTENDED, (uintptr_t[]){0x20026, 7});
}
