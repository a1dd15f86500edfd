/* Functions that are called through a pointer of another type, as the ABI lets C code do. */
#include "harness.h"

/* Each case has a pointer type of its own, and keeps it where no trace can follow. */
#define DEFINE_TIMER(name)                                                                         \
    struct name##_timer;                                                                           \
    typedef void (*name##_callback)(struct name##_timer *);                                        \
    struct name##_timer {                                                                          \
        int ticks;                                                                                 \
        name##_callback expired;                                                                   \
    };                                                                                             \
    struct name##_timer *volatile name##_next;                                                     \
    static void name##_idle(struct name##_timer *timer) { timer->ticks = __LINE__; }               \
    struct name##_timer name##_default = {0, name##_idle};                                         \
    NOINLINE void name##_tick(void)                                                                \
    {                                                                                              \
        struct name##_timer *timer = name##_next;                                                  \
        if (!timer)                                                                                \
            timer = &name##_default;                                                               \
        timer->expired(timer);                                                                     \
    }

DEFINE_TIMER(led)
static void toggle_led(void) { HOLD(200); }
struct led_timer blink = {0, (led_callback)toggle_led};

//@ entry cast_in_data bounded indirect below=cast_as_argument
ENTRY(cast_in_data)
{
    led_next = &blink;
    led_tick();
}

DEFINE_TIMER(fan)
static void stop_fan(void) { HOLD(400); }

NOINLINE void start_fan(struct fan_timer *timer, fan_callback expired)
{
    fan_next = timer;
    fan_next->expired = expired;
}

//@ entry cast_as_argument bounded indirect below=cast_in_store
ENTRY(cast_as_argument)
{
    static struct fan_timer timer;
    start_fan(&timer, OPAQUE(0) ? fan_idle : (fan_callback)stop_fan);
    fan_tick();
}

DEFINE_TIMER(pump)
static void stop_pump(void) { HOLD(600); }

NOINLINE void arm_pump(struct pump_timer *timer) { timer->expired = (pump_callback)stop_pump; }

//@ entry cast_in_store bounded indirect below=cast_in_static
ENTRY(cast_in_store)
{
    static struct pump_timer timer;
    pump_next = &timer;
    arm_pump(pump_next);
    pump_tick();
}

DEFINE_TIMER(horn)
static void mute_horn(void) { HOLD(800); }
struct horn_timer silence;

//@ entry cast_in_static bounded indirect below=cast_behind_static
ENTRY(cast_in_static)
{
    silence.expired = (horn_callback)mute_horn;
    horn_next = &silence;
    horn_tick();
}

DEFINE_TIMER(door)
static void lock_door(void) { HOLD(1000); }

//@ entry cast_behind_static bounded indirect
ENTRY(cast_behind_static)
{
    static struct door_timer timer;
    door_next = &timer;
    door_next->expired = (door_callback)lock_door;
    door_tick();
}

int main(void)
{
    MEASURE(cast_in_data);
    MEASURE(cast_as_argument);
    MEASURE(cast_in_store);
    MEASURE(cast_in_static);
    MEASURE(cast_behind_static);
    return 0;
}
