/* The shapes of frame and of direct call that GCC and Clang emit. */
#include <setjmp.h>
#include <stdarg.h>

#include "harness.h"

DEFINE_BURN(24)
DEFINE_BURN(88)
DEFINE_BURN(160)
DEFINE_BURN(440)

static volatile uint32_t port[4];

static NOINLINE int drain(int pending)
{
    if (pending == 0)
        return 0;
    HOLD(200);
    burn_88();
    return held[0] + pending;
}

//@ entry shrink_wrapped bounded outside-drop
ENTRY(shrink_wrapped)
{
    port[0] = drain(OPAQUE(0));
    port[0] = drain(OPAQUE(3));
}

static NOINLINE void on_status(unsigned status)
{
    if (status & 1)
        burn_24();
    else if (status & 2)
        burn_440();
}

static NOINLINE void after_own_frame(unsigned status)
{
    port[1] = drain(status);
    on_status(status);
}

//@ entry tail_calls bounded
ENTRY(tail_calls)
{
    after_own_frame(OPAQUE(1));
    after_own_frame(OPAQUE(2));
}

//@ entry large_frame bounded
ENTRY(large_frame)
{
    HOLD(9001);
    burn_160();
    ESCAPE(held);
}

//@ entry over_aligned bounded
ENTRY(over_aligned)
{
    _Alignas(128) uint32_t descriptors[12];
    descriptors[0] = 1;
    ESCAPE(descriptors);
    burn_88();
    ESCAPE(descriptors);
}

static NOINLINE float gain(float input)
{
    /* Or GCC would see that its caller need save no register. */
    __asm__ volatile("" ::: "memory" SCRATCH_FPU);
    burn_24();
    return input * OPAQUE(0.75f);
}

//@ entry float_registers bounded
ENTRY(float_registers)
{
    float p = gain(1), i = gain(p), d = gain(i + p), f = gain(d - i);
    port[0] = (uint32_t)(gain(f) * p + i * d + f);
}

//@ entry libgcc_arithmetic bounded
ENTRY(libgcc_arithmetic)
{
    port[0] = OPAQUE(INT64_MIN + 5) / OPAQUE((int64_t)1000003);
    port[1] = OPAQUE(-77) % OPAQUE(5);
    port[2] = (int)(OPAQUE(1e9) / OPAQUE(7.0) - OPAQUE(2.0) * OPAQUE(3));
}

static NOINLINE int sum(int count, ...)
{
    va_list arguments;
    va_start(arguments, count);
    int total = 0;
    while (count--)
        total += va_arg(arguments, int);
    va_end(arguments);
    burn_24();
    return total;
}

//@ entry variadic bounded
ENTRY(variadic) { port[0] = sum(OPAQUE(7), 1, 2, 3, 4, 5, 6, 7); }

struct CanFrame {
    uint32_t id;
    uint8_t data[64];
};

/* The struct arrives half in registers, which the callee spills below its caller's half. */
NOINLINE int enqueue(int bus, struct CanFrame frame)
{
    ESCAPE(&frame);
    burn_88();
    return frame.data[bus];
}

//@ entry struct_by_value bounded
ENTRY(struct_by_value)
{
    static struct CanFrame frame;
    ESCAPE(&frame);
    port[0] = enqueue(OPAQUE(1), frame);
}

#define X4(code) code code code code
#define X64(code) X4(X4(X4(code)))
#define TOGGLE port[1] ^= port[2];

static NOINLINE void short_arms(int key)
{
    switch (key) {
    case 10: port[0] = 7; break;
    case 11: burn_24(); break;
    case 12: port[2] += 3; break;
    case 13: burn_88(); break;
    case 15: port[3] = port[0]; break;
    case 16: burn_160(); break;
    case 17: port[1] >>= 1; break;
    }
    TOGGLE
}

/* The arms are too long for a table of bytes. */
static NOINLINE void long_arms(int key)
{
    switch (key) {
    case 0: X64(TOGGLE) break;
    case 1: X64(port[0] += 3;) break;
    case 2: burn_24(); break;
    case 3: X64(port[3] = port[2];) break;
    case 4: port[3] = 1; break;
    case 5: burn_440(); break;
    }
    port[0] = 0;
}

//@ entry byte_switch bounded
ENTRY(byte_switch)
{
    for (int key = 9; key < OPAQUE(19); key++)
        short_arms(key);
}

//@ entry halfword_switch bounded
ENTRY(halfword_switch)
{
    for (int key = 0; key < OPAQUE(7); key++)
        long_arms(key);
}

//@ entry computed_goto bounded indirect
ENTRY(computed_goto)
{
    static const void *const opcodes[] = {&&beep, &&flash, &&halt};
    const uint8_t *next = OPAQUE((const uint8_t *)"\0\1\0\2");
    goto *opcodes[*next++];
beep:
    burn_24();
    goto *opcodes[*next++];
flash:
    burn_160();
    goto *opcodes[*next++];
halt:
    TOGGLE
}

/* Out of reach of a Thumb-1 `b`, and long enough to need a literal pool in the middle. */
//@ entry far_jump bounded
ENTRY(far_jump)
{
    for (int round = 0; round < OPAQUE(2); round++) {
        if (round == OPAQUE(1)) {
            X4(X64(port[0] = port[1] + 0x12345678; TOGGLE))
        }
        burn_88();
    }
}

/* Repeats for the machine outliner: with calls, with a tail call, and with a frame to pop. */
#define DEFINE_WRITER(name, value)                                                                 \
    static NOINLINE void name(void)                                                                \
    {                                                                                              \
        HOLD(40);                                                                                  \
        port[0] = value;                                                                           \
        TOGGLE burn_24();                                                                          \
        TOGGLE burn_88();                                                                          \
        port[3] = value;                                                                           \
        ESCAPE(held);                                                                              \
        TOGGLE TOGGLE                                                                              \
    }
DEFINE_WRITER(write_red, 1)
DEFINE_WRITER(write_green, 2)
DEFINE_WRITER(write_blue, 3)

//@ entry outlined bounded
ENTRY(outlined)
{
    write_red();
    write_green();
    write_blue();
}

static NOINLINE __attribute__((section(".ramfunc"))) void program_flash(void)
{
    HOLD(56);
    burn_160();
    ESCAPE(held);
}

//@ entry code_in_ram bounded
ENTRY(code_in_ram)
{
    program_flash();
    TOGGLE
}

NOINLINE void board_init_default(void)
{
    burn_160();
    TOGGLE
}
void board_init(void) __attribute__((weak, alias("board_init_default")));

//@ entry weak_alias bounded
ENTRY(weak_alias) { board_init(); }

static jmp_buf recovery;

static NOINLINE void decode_field(int valid)
{
    HOLD(120);
    if (!valid)
        longjmp(recovery, 1);
}

/* The deepest point comes only after the second return from setjmp. */
//@ entry long_jump bounded
ENTRY(long_jump)
{
    if (setjmp(recovery) == 0)
        decode_field(OPAQUE(0));
    else
        burn_440();
    TOGGLE
}

static NOINLINE __attribute__((noreturn)) void power_off(void)
{
    burn_160();
    probe_end();
    probe_exit(0);
}

//@ entry never_returns bounded
ENTRY(never_returns)
{
    HOLD(32);
    power_off();
}

int main(void)
{
    MEASURE(shrink_wrapped);
    MEASURE(tail_calls);
    MEASURE(large_frame);
    MEASURE(over_aligned);
    MEASURE(float_registers);
    MEASURE(libgcc_arithmetic);
    MEASURE(variadic);
    MEASURE(struct_by_value);
    MEASURE(byte_switch);
    MEASURE(halfword_switch);
    MEASURE(computed_goto);
    MEASURE(far_jump);
    MEASURE(outlined);
    MEASURE(code_in_ram);
    MEASURE(weak_alias);
    MEASURE(long_jump);
    MEASURE(never_returns);
    return 0;
}
