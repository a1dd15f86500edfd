/* FreeRTOS's side of ../firmware: operations.rs or, with FLOOD defined, flood.rs. */

#include <string.h>

#include "FreeRTOS.h"
#include "board.h"
#include "semphr.h"
#include "task.h"

enum { MAIN = 2, URGENT = 3 };

static TaskHandle_t main_task;

static void print(const char *text) {
    static uint32_t console;
    if (!console) console = semihost(0x01, (uint32_t[]){(uint32_t)":tt", 4, 3});
    semihost(0x05, (uint32_t[]){console, (uint32_t)text, strlen(text)});
}

static void print_number(uint32_t number) {
    char text[12] = {0}, *first = &text[11];
    do *--first = '0' + number % 10;
    while (number /= 10);
    *--first = ' ';
    print(first);
}

static void report(const char *name, uint32_t cycles, uint32_t count) {
    print(name), print_number(cycles), print_number(count), print("\n");
}

static TaskHandle_t spawn(UBaseType_t priority, TaskFunction_t entry) {
    TaskHandle_t task;
    xTaskCreate(entry, "", 192, NULL, priority, &task);
    return task;
}

#define WAIT() ulTaskNotifyTake(pdFALSE, portMAX_DELAY)
#define NOTIFY_FROM_HANDLER(task)             \
    do {                                      \
        BaseType_t woken = pdFALSE;           \
        vTaskNotifyGiveFromISR(task, &woken); \
        portYIELD_FROM_ISR(woken);            \
    } while (0)

#ifdef FLOOD

enum { SAMPLES = 2000, URGENT_PERIOD = 100003, MEAN_GAP = configCPU_CLOCK_HZ / 25000 };

static void timer0(void) {
    static uint32_t seed = 1;
    acknowledge(0);
    seed = seed * 1664525 + 1013904223;
    start(0, MEAN_GAP / 2 + ((seed >> 16) * MEAN_GAP >> 16));
    uint32_t left = 100;
    __asm volatile(".syntax unified\n 2: subs %0, #1\n bne 2b" : "+l"(left) : : "cc");
}

static void timer1(void) {
    acknowledge(1);
    NOTIFY_FROM_HANDLER(main_task);
}

static void measure(void) {
    enable_timers(MIN_PRIORITY, HIGH_PRIORITY);
    start(0, MEAN_GAP);
    for (int sample = 0; sample < SAMPLES; sample++) {
        start(1, URGENT_PERIOD);
        WAIT();
        uint32_t late = overdue(1, URGENT_PERIOD);
        stop(1);
        report("flood", late, 1);
    }
}

#else

enum { ROUNDS = 10000, PERIOD = 10007 };

static TaskHandle_t peer_task, raised_task, timed_task;
static QueueHandle_t queue;
static volatile uint32_t woken_at, worst, fired;

#define TIME(name, per_round, round)                       \
    do {                                                   \
        uint32_t began = now();                            \
        for (int i = 0; i < ROUNDS; i++) round;            \
        report(name, now() - began, ROUNDS * (per_round)); \
    } while (0)

static void ping_pong(void) { xTaskNotifyGive(peer_task), WAIT(); }
static void nothing(void) {}

static void peer(void *unused) {
    for (;;) WAIT(), xTaskNotifyGive(main_task);
}

static void raised(void *unused) {
    for (;;) WAIT(), woken_at = now();
}

static void consumer(void *unused) {
    for (uint32_t message;;) xQueueReceive(queue, &message, portMAX_DELAY);
}

static void timed(void *unused) {
    for (;;) WAIT();
}

static void timer0(void) {
    uint32_t late = overdue(0, PERIOD);
    acknowledge(0);
    if (late > worst) worst = late;
    fired++;
    NOTIFY_FROM_HANDLER(timed_task);
}

static void timer1(void) { NOTIFY_FROM_HANDLER(raised_task); }

static void worst_latency(const char *name, void (*background)(void)) {
    worst = fired = 0;
    start(0, PERIOD);
    while (fired < ROUNDS) background();
    stop(0);
    report(name, worst, 1);
}

static void measure(void) {
    start_stopwatch();
    enable_timers(NORMAL_PRIORITY, NORMAL_PRIORITY);

    peer_task = spawn(MAIN, peer);
    TIME("context_switch", 2, ping_pong());

    raised_task = spawn(URGENT, raised);
    uint32_t total = 0;
    for (int i = 0; i < ROUNDS; i++) {
        uint32_t began = now();
        raise_timer1();
        total += woken_at - began;
    }
    report("irq_to_task", total, ROUNDS);

    SemaphoreHandle_t mutex = xSemaphoreCreateMutex();
    TIME("mutex", 1, (xSemaphoreTake(mutex, portMAX_DELAY), xSemaphoreGive(mutex)));

    queue = xQueueCreate(4, sizeof(uint32_t));
    spawn(URGENT, consumer);
    TIME("channel", 1, xQueueSend(queue, &(uint32_t){7}, portMAX_DELAY));

    timed_task = spawn(URGENT, timed);
    worst_latency("irq_latency_idle", nothing);
    worst_latency("irq_latency", ping_pong);
}

#endif

static void run_main(void *unused) {
    measure();
    semihost(0x18, (void *)0x20026);
}

void reset(void) {
#ifdef __ARM_FP
    REGISTER(0xE000ED88) |= 0xF << 20;
#endif
    main_task = spawn(MAIN, run_main);
    vTaskStartScheduler();
}

extern void stack_top(void), SVC_Handler(void), PendSV_Handler(void), SysTick_Handler(void);

__attribute__((section(".vectors"), used)) static void (*const vectors[])(void) = {
    stack_top, reset, [11] = SVC_Handler, [14] = PendSV_Handler, SysTick_Handler, [24] = timer0, timer1,
};
