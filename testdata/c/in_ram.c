/* A function that runs from RAM. It lies in `.data`, which GNU ld then marks as read-only code. */
#include "harness.h"

DEFINE_BURN(16)
DEFINE_BURN(200)
DEFINE_BURN(400)

volatile int phase = 3;

/* GCC's helper for a small switch on ARMv6-M is in flash, and so is reached through a thunk. */
__attribute__((section(".ramfunc"))) NOINLINE void program_flash(void)
{
    switch (phase) {
    case 0: phase = 5; break;
    case 1: burn_16(); break;
    case 2: phase += 7; break;
    case 3: burn_200(); phase = 0; break;
    case 4: phase *= 3; break;
    case 5: burn_16(); phase = 1; break;
    }
}

//@ entry switch_in_ram bounded below=variable_beside_code
ENTRY(switch_in_ram) { program_flash(); }

void (*on_done)(void) = burn_16;

NOINLINE void install(void)
{
    if (phase >= 0)
        on_done = burn_400;
}

//@ entry variable_beside_code bounded indirect
ENTRY(variable_beside_code)
{
    install();
    on_done();
}

int main(void)
{
    MEASURE(switch_in_ram);
    MEASURE(variable_beside_code);
    return 0;
}
