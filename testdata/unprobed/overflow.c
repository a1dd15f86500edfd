/* Runs its stack off the bottom of RAM. */
#include "harness.h"

static NOINLINE void descend(void)
{
    volatile uint32_t words[] = {1, 2, 3, 4};
    if (words[0])
        descend();
    words[1] = 0;
}

int main(void)
{
    descend();
    return 0;
}
