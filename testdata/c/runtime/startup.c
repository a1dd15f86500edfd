/* The vector table and the reset handler, in the manner of CMSIS. */
#include "harness.h"

typedef void (*Handler)(void);

extern uint32_t _sidata[], _sdata[], _edata[], _sbss[], _ebss[], _stack_start[];
extern Handler __init_array_start[], __init_array_end[];

int main(void);

void Reset_Handler(void)
{
#ifdef __ARM_FP
    REGISTER(0xE000ED88) |= 0xF << 20; /* CPACR */
    barrier();
#endif
    const uint32_t *from = _sidata;
    for (volatile uint32_t *to = _sdata; to < _edata; to++)
        *to = *from++;
    for (volatile uint32_t *to = _sbss; to < _ebss; to++)
        *to = 0;
#ifdef RUN_CONSTRUCTORS
    for (Handler *constructor = __init_array_start; constructor < __init_array_end; constructor++)
        (*constructor)();
#endif
    probe_exit(main());
}

void Default_Handler(void) { probe_exit(1); }

#define WEAK_HANDLER(name) void name(void) __attribute__((weak, alias("Default_Handler")))
WEAK_HANDLER(NMI_Handler);
WEAK_HANDLER(HardFault_Handler);
WEAK_HANDLER(SVC_Handler);
WEAK_HANDLER(PendSV_Handler);
WEAK_HANDLER(SysTick_Handler);
WEAK_HANDLER(UART_IRQHandler);
WEAK_HANDLER(ADC_IRQHandler);
WEAK_HANDLER(TIMER_IRQHandler);

__attribute__((used, section(".isr_vector"))) const Handler vector_table[] = {
    (Handler)_stack_start,
    Reset_Handler,
    NMI_Handler,
    HardFault_Handler,
    [11] = SVC_Handler,
    [14] = PendSV_Handler,
    SysTick_Handler,
    UART_IRQHandler,
    ADC_IRQHandler,
    TIMER_IRQHandler,
};
