/* Firmware as it ships: no probe, no semihosting, and no end. For the tests of `measure`. */
#include "harness.h"

static NOINLINE void poll_sensors(void) { HOLD(600); }

int main(void)
{
    for (;;)
        poll_sensors();
}
