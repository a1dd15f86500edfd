/* FreeRTOS at its quickest: no assertions, checks, hooks or time slicing. */

#define configUSE_PREEMPTION 1
#define configUSE_TIME_SLICING 0
#define configUSE_IDLE_HOOK 0
#define configUSE_TICK_HOOK 0
#define configUSE_MUTEXES 1
#define configCHECK_FOR_STACK_OVERFLOW 0
#define configCHECK_HANDLER_INSTALLATION 0
#define configENABLE_MPU 0
#define configTICK_RATE_HZ 1000
#define configTICK_TYPE_WIDTH_IN_BITS TICK_TYPE_WIDTH_32_BITS
#define configMAX_PRIORITIES 5
#define configMINIMAL_STACK_SIZE 128
#define configTOTAL_HEAP_SIZE 8192
#define configMAX_SYSCALL_INTERRUPT_PRIORITY 32

#ifdef __ARM_ARCH_6M__
/* This port has no optimised task selection. */
#define configCPU_CLOCK_HZ 16000000
#else
#define configCPU_CLOCK_HZ 25000000
#define configUSE_PORT_OPTIMISED_TASK_SELECTION 1
#define vPortSVCHandler SVC_Handler
#define xPortPendSVHandler PendSV_Handler
#define xPortSysTickHandler SysTick_Handler
#endif
