#pragma once

#include "harness.h"

#define configCPU_CLOCK_HZ 16000000
#define configTICK_RATE_HZ 1000
#define configTICK_TYPE_WIDTH_IN_BITS TICK_TYPE_WIDTH_32_BITS
#define configUSE_PREEMPTION 1
#define configMAX_PRIORITIES 5
#define configMINIMAL_STACK_SIZE 96
#define configMAX_SYSCALL_INTERRUPT_PRIORITY 0x40
#define configENABLE_MPU 0

#define configSUPPORT_DYNAMIC_ALLOCATION 1
#define configSUPPORT_STATIC_ALLOCATION 1
#define configKERNEL_PROVIDED_STATIC_MEMORY 1
#define configTOTAL_HEAP_SIZE (5 * 1024)

#define configUSE_TIMERS 1
#define configTIMER_TASK_PRIORITY 4
#define configTIMER_QUEUE_LENGTH 4
#define configTIMER_TASK_STACK_DEPTH 200

#define configUSE_IDLE_HOOK 0
#define configUSE_TICK_HOOK 0
/* This also has the kernel fill each stack with the probe's paint. */
#define configUSE_TRACE_FACILITY 1
#define configRECORD_STACK_HIGH_ADDRESS 1
#define INCLUDE_vTaskDelay 1

#define configASSERT(holds)                                                                        \
    if (!(holds))                                                                                  \
    probe_exit(1)

#define vPortSVCHandler SVC_Handler
#define xPortPendSVHandler PendSV_Handler
#define xPortSysTickHandler SysTick_Handler
