/* Functions whose names are markup. `HOSTILE_NAMES` in the test gives them those names. */
#include "harness.h"

__attribute__((noinline)) static void script(void) {
    volatile char bytes[120];
    bytes[0] = bytes[1] = 0;
}

__attribute__((noinline)) static void bar(void) {
    script();
    __asm__ volatile("nop");
}

__attribute__((noinline)) static void quotes(void) {
    bar();
    __asm__ volatile("nop");
}

int main(void) {
    quotes();
    return 0;
}
