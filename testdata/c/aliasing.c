/* Pointers that are read or written by a way that does not start at their own variable. */
#include <setjmp.h>

#include "harness.h"

typedef void (*handler)(int);

#define DEFINE_HANDLER(name, bytes)                                                                \
    static NOINLINE void name(int key) { HOLD(bytes); (void)key; }

DEFINE_HANDLER(light, 8)
DEFINE_HANDLER(on_lookup, 400)
DEFINE_HANDLER(on_bind, 420)
DEFINE_HANDLER(on_patch, 440)
DEFINE_HANDLER(on_refill, 460)
DEFINE_HANDLER(on_retry, 480)
DEFINE_HANDLER(on_failure, 500)

/* Compilers fold the 'a' into the address of `by_letter`, which then lies in one of these. */
const handler neighbours[120] = {light, light, light};
int uses[120];

//@ entry biased_table bounded indirect
ENTRY(biased_table)
{
    static const handler by_letter[] = {light, light, on_lookup};
    int key = OPAQUE('c');
    if (key >= 'a' && key <= 'c')
        by_letter[key - 'a'](key);
    neighbours[OPAQUE(0)](key);
}

static handler bindings[4] = {light, light};

static NOINLINE void bind(int key, handler given)
{
    uses[key]++;
    if (key >= 'a' && key <= 'd')
        bindings[key - 'a'] = given;
}

//@ entry biased_store bounded indirect
ENTRY(biased_store)
{
    bind(OPAQUE('b'), on_bind);
    bindings[1](0);
}

/* GCC indexes a local array from the top of the frame. */
//@ entry local_array bounded indirect
ENTRY(local_array)
{
    handler steps[6] = {light, light, light, light, light, light};
    steps[*(volatile int *)uses + 1] = on_patch;
    steps[1](0);
}

NOINLINE void refill_backwards(handler *end, int count)
{
    while (count--)
        *--end = on_refill;
}

//@ entry end_pointer bounded indirect
ENTRY(end_pointer)
{
    handler steps[4] = {light, light, light, light};
    refill_backwards(steps + 4, *(volatile int *)uses + 4);
    steps[0](0);
}

struct transfer {
    handler done;
    int timer;
};

NOINLINE void expire(int *timer, int index)
{
    struct transfer *all = (struct transfer *)((char *)timer - offsetof(struct transfer, timer));
    all[index].done = on_retry;
}

//@ entry container_of bounded indirect
ENTRY(container_of)
{
    struct transfer transfer = {light, 0};
    expire(&transfer.timer, *(volatile int *)uses);
    transfer.done(0);
}

static jmp_buf recovery;

NOINLINE void fail(void) { longjmp(recovery, 1); }

/* No path through the function leads from the second store to the call. */
//@ entry after_longjmp bounded indirect
ENTRY(after_longjmp)
{
    volatile handler clean_up = light;
    if (setjmp(recovery)) {
        clean_up(0);
        return;
    }
    clean_up = on_failure;
    fail();
}

int main(void)
{
    MEASURE(biased_table);
    MEASURE(biased_store);
    MEASURE(local_array);
    MEASURE(end_pointer);
    MEASURE(container_of);
    MEASURE(after_longjmp);
    return 0;
}
