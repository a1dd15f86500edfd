/* Firmware as it ships: no semihosting, and no end. */
#include "harness.h"

static NOINLINE void poll_sensors(void) { HOLD(600); }

int main(void)
{
    for (;;)
        poll_sensors();
}
