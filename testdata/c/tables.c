/* Tables of pointers that are not one aligned array: gathered by the linker, or packed. */
#include "harness.h"

#define DEFINE_HANDLER(name, type, bytes)                                                          \
    static NOINLINE void name(struct type *event) { HOLD(bytes); (void)event; }

/* Each case has a type of its own, so that no other's handlers cover for it. */
#define DEFINE_HANDLERS(name)                                                                      \
    struct name##_event;                                                                           \
    typedef void (*name##_handler)(struct name##_event *);                                         \
    DEFINE_HANDLER(name##_light, name##_event, __LINE__)                                           \
    DEFINE_HANDLER(name##_heavy, name##_event, 8 * __LINE__)

/* The linker sorts the entries of these by their sections' names. */
#define CONSTANT(place) __attribute__((used, section(".table." place))) const
#define VARIABLE(place) __attribute__((used, section(".ram_table." place)))

DEFINE_HANDLERS(shell)
struct command {
    const char *name;
    shell_handler run;
};
CONSTANT("shell.1") struct command help = {"help", shell_light};
CONSTANT("shell.2") struct command list = {"list", shell_light};
CONSTANT("shell.3") struct command dump = {"dump", shell_heavy};
CONSTANT("shell.4") struct command stop = {"stop", shell_light};
extern const struct command _scommands[], _ecommands[];

//@ entry between_marks bounded indirect
ENTRY(between_marks)
{
    for (const struct command *command = _scommands; command < _ecommands; command++)
        command->run(NULL);
}

/* As RT-Thread starts its components. */
DEFINE_HANDLERS(boot)
CONSTANT("boot.1") boot_handler first_step = boot_light;
CONSTANT("boot.2") boot_handler clock_step = boot_light;
CONSTANT("boot.3") boot_handler board_step = boot_light;
CONSTANT("boot.4") boot_handler radio_step = boot_heavy;
CONSTANT("boot.5") boot_handler last_step = boot_light;

//@ entry between_sentinels bounded indirect below=packed
ENTRY(between_sentinels)
{
    for (const volatile boot_handler *step = &first_step; step < &last_step; step++)
        (*step)(NULL);
}

/* As Zephyr does: each level has a mark of its own. */
DEFINE_HANDLERS(init)
CONSTANT("early.1") init_handler early_hooks[] = {init_light, init_light};
CONSTANT("late.1") init_handler late_hooks[] = {init_light, init_heavy, init_light};
extern const init_handler __init_start[], __init_end[];

//@ entry between_levels bounded indirect
ENTRY(between_levels)
{
    for (const init_handler *hook = __init_start; hook < __init_end; hook++)
        (*hook)(NULL);
}

//@ entry from_the_end bounded indirect
ENTRY(from_the_end)
{
    for (const struct command *command = _ecommands; command-- > _scommands;)
        command->run(NULL);
}

DEFINE_HANDLERS(device)
struct device {
    int state;
    device_handler poll;
};
VARIABLE("device.1") struct device uart = {0, device_light};
VARIABLE("device.2") struct device radio = {0, device_heavy};
VARIABLE("device.3") struct device timer = {0, device_light};
extern struct device __devices_start[], __devices_end[];

//@ entry in_ram bounded indirect
ENTRY(in_ram)
{
    for (struct device *device = __devices_start; device < __devices_end; device++)
        device->poll(NULL);
}

DEFINE_HANDLERS(key)
VARIABLE("step.4") int last_key;

//@ entry packed bounded indirect
ENTRY(packed)
{
    static const struct __attribute__((packed)) {
        char key;
        key_handler pressed;
    } bindings[] = {{'a', key_light}, {'b', key_heavy}, {'c', key_light}};
    bindings[*(volatile int *)&last_key + 1].pressed(NULL);
}

DEFINE_HANDLERS(step)
/* These keep the table apart from the addresses that other code holds. */
VARIABLE("step.1") int before_steps[16] = {1};
VARIABLE("step.2") step_handler steps[4] = {step_light, step_light, step_light, step_light};
VARIABLE("step.3") int after_steps = 1;

NOINLINE void refill_backwards(step_handler *end, int count)
{
    while (count--)
        *--end = step_heavy;
}

//@ entry past_the_end bounded indirect
ENTRY(past_the_end)
{
    refill_backwards(OPAQUE(steps + 4), OPAQUE(4));
    steps[0](NULL);
}

DEFINE_HANDLERS(port)
VARIABLE("step.5") int before_ports[4] = {1};
VARIABLE("step.6") port_handler ports[1] = {port_light};

NOINLINE void open_port(int number) { ports[number - 1] = port_heavy; }

//@ entry only_element bounded indirect
ENTRY(only_element)
{
    open_port(*(volatile int *)&last_key + 1);
    ports[0](NULL);
}

int main(void)
{
    MEASURE(between_marks);
    MEASURE(between_sentinels);
    MEASURE(between_levels);
    MEASURE(from_the_end);
    MEASURE(in_ram);
    MEASURE(packed);
    MEASURE(past_the_end);
    MEASURE(only_element);
    return 0;
}
