/* Stack use that depends on the input, for which no number is right. */
#include "harness.h"

DEFINE_BURN(48)

static NOINLINE void with_alloca(size_t length)
{
    char *packet = __builtin_alloca(length);
    packet[0] = 0;
    burn_48();
    ESCAPE(packet);
}

//@ entry dynamic_alloca unbounded
ENTRY(dynamic_alloca) { with_alloca(OPAQUE(700)); }

static NOINLINE void with_arrays(int rows)
{
    for (int row = 1; row <= rows; row++) {
        int16_t line[row * 10];
        line[0] = 0;
        ESCAPE(line);
    }
}

//@ entry variable_length_array unbounded
ENTRY(variable_length_array) { with_arrays(OPAQUE(12)); }

static NOINLINE void fill_region(int x)
{
    HOLD(12);
    if (x > 0)
        fill_region(x - 1);
    ESCAPE(held);
}

//@ entry self_recursion unbounded
ENTRY(self_recursion) { fill_region(OPAQUE(14)); }

static const char *cursor;
static int expression(void);

static NOINLINE int operand(void)
{
    if (*cursor != '(')
        return *cursor++ - '0';
    cursor++;
    int value = expression();
    cursor++;
    return value;
}

static NOINLINE int expression(void)
{
    int value = operand();
    for (; *cursor == '+'; value += operand())
        cursor++;
    return value;
}

//@ entry mutual_recursion unbounded
ENTRY(mutual_recursion)
{
    cursor = OPAQUE((const char *)"1+(2+(3+(4)))");
    ESCAPE(expression());
}

static void (*volatile on_retry)(int);

static void reconnect(int attempts)
{
    HOLD(20);
    if (attempts > 0)
        on_retry(attempts - 1);
    ESCAPE(held);
}

//@ entry recursion_through_pointer unbounded indirect
ENTRY(recursion_through_pointer)
{
    on_retry = reconnect;
    reconnect(OPAQUE(5));
}

/* A gap elsewhere in the image must not spread. */
//@ entry innocent_neighbour bounded
ENTRY(innocent_neighbour) { burn_48(); }

int main(void)
{
    MEASURE(dynamic_alloca);
    MEASURE(variable_length_array);
    MEASURE(self_recursion);
    MEASURE(mutual_recursion);
    MEASURE(recursion_through_pointer);
    MEASURE(innocent_neighbour);
    return 0;
}
