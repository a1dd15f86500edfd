/* The ways that C keeps function pointers. */
#include "harness.h"

enum State { IDLE, HEATING, COOLING, STATES };

static enum State idle(int celsius) { return celsius < 20 ? HEATING : IDLE; }

static enum State heating(int celsius)
{
    HOLD(220);
    return celsius > 60 ? COOLING : HEATING;
}

static enum State cooling(int celsius)
{
    HOLD(72);
    return celsius < 30 ? IDLE : COOLING;
}

//@ entry state_table bounded indirect below=driver_operations
ENTRY(state_table)
{
    static enum State (*const steps[STATES])(int) = {idle, heating, cooling};
    enum State state = OPAQUE(IDLE);
    for (int celsius = 10; celsius < OPAQUE(100); celsius += 30)
        state = steps[state](celsius);
}

struct Disk;

struct DiskOperations {
    int (*status)(struct Disk *);
    int (*read)(struct Disk *, uint32_t sector, void *into);
};

struct Disk {
    const struct DiskOperations *operations;
    int reads;
};

static int always_ready(struct Disk *disk) { return disk->reads >= 0; }

static int read_ram(struct Disk *disk, uint32_t sector, void *into)
{
    *(uint32_t *)into = sector;
    return ++disk->reads;
}

static int read_card(struct Disk *disk, uint32_t sector, void *into)
{
    HOLD(1024);
    *(uint32_t *)into = held[sector];
    return ++disk->reads;
}

static const struct DiskOperations ram_operations = {always_ready, read_ram};
static const struct DiskOperations card_operations = {always_ready, read_card};

static NOINLINE int mount(struct Disk *disk)
{
    uint32_t signature;
    return disk->operations->status(disk) && disk->operations->read(disk, 0, &signature);
}

//@ entry driver_operations bounded indirect
ENTRY(driver_operations)
{
    struct Disk disks[] = {{&ram_operations, 0}, {&card_operations, 0}};
    for (int disk = 0; disk < OPAQUE(2); disk++)
        ESCAPE(mount(OPAQUE(&disks[disk])));
}

static void ignore_edge(uint8_t pin) { ESCAPE(pin); }

static void debounce(uint8_t pin)
{
    HOLD(140);
    ESCAPE(pin);
}

/* Its first value comes from .data, and the second from code. */
static void (*on_edge)(uint8_t) = ignore_edge;

static NOINLINE void attach(void (*callback)(uint8_t)) { on_edge = callback; }

static NOINLINE void edge(uint8_t pin) { on_edge(pin); }

//@ entry registered_callback bounded indirect below=driver_operations
ENTRY(registered_callback)
{
    edge(1);
    attach(OPAQUE(&debounce));
    edge(2);
}

struct Timer {
    struct Timer *next;
    void (*expired)(void *context);
    void *context;
};

static struct Timer *timers;

static NOINLINE void start(struct Timer *timer, void (*expired)(void *), void *context)
{
    *timer = (struct Timer){timers, expired, context};
    timers = timer;
}

static void count(void *counter) { ++*(int *)counter; }

static void save_settings(void *settings)
{
    HOLD(300);
    ESCAPE(settings);
}

//@ entry timer_list bounded indirect below=driver_operations
ENTRY(timer_list)
{
    static struct Timer blink, save;
    static int blinks;
    start(&blink, count, &blinks);
    start(&save, save_settings, NULL);
    for (struct Timer *timer = timers; timer; timer = timer->next)
        timer->expired(timer->context);
}

typedef short (*Filter)(short sample, short previous);

static short smooth(short sample, short previous)
{
    HOLD(96);
    return (sample + previous) >> 1;
}

static short keep(short sample, short previous) { return sample ? sample : previous; }

static NOINLINE Filter choose_filter(int noisy) { return noisy ? smooth : keep; }

static NOINLINE void apply(Filter filter, short *samples, int length)
{
    for (int at = 1; at < length; at++)
        samples[at] = filter(samples[at], samples[at - 1]);
}

//@ entry returned_and_passed bounded indirect below=driver_operations
ENTRY(returned_and_passed)
{
    static short samples[] = {4, 0, 9};
    apply(choose_filter(OPAQUE(0)), samples, OPAQUE(3));
    apply(choose_filter(OPAQUE(1)), samples, OPAQUE(3));
}

int main(void)
{
    MEASURE(state_table);
    MEASURE(driver_operations);
    MEASURE(registered_callback);
    MEASURE(timer_list);
    MEASURE(returned_and_passed);
    return 0;
}
