/* Three interrupts and an NMI, each raised at the deepest point of the level below. */
#include "harness.h"

//@ system finite

enum { UART, ADC, TIMER };

/* Floating point in use makes each exception frame the large one. */
static volatile float level = 1;

static inline void pend(int interrupt)
{
    level = -level;
    REGISTER(0xE000E200) = 1u << interrupt; /* ISPR */
    barrier();
}

void UART_IRQHandler(void)
{
    HOLD(180);
    pend(ADC);
}

void ADC_IRQHandler(void)
{
    HOLD(92);
    pend(TIMER);
}

void TIMER_IRQHandler(void)
{
    HOLD(260);
    level = -level;
    REGISTER(0xE000ED04) = 1u << 31; /* ICSR.NMIPENDSET */
    barrier();
}

void NMI_Handler(void) { HOLD(44); }

static NOINLINE void background(void)
{
    HOLD(132);
    pend(UART);
}

int main(void)
{
    probe_begin("system");
    REGISTER(0xE000E400) = 0xC0 << 8 * UART | 0x80 << 8 * ADC | 0x40 << 8 * TIMER; /* IPR0 */
    REGISTER(0xE000E100) = 1 << UART | 1 << ADC | 1 << TIMER;                      /* ISER */
    background();
    probe_end();
    return 0;
}
