/* A thermostat on FreeRTOS. Each task is switched out at its deepest point. */
#include "FreeRTOS.h"
#include "queue.h"
#include "task.h"
#include "timers.h"

//@ system finite
//@ task sensor finite priority=2 limit=1024
//@ task control finite priority=3 limit=1280
//@ task display finite priority=1 limit=1600
//@ task report finite priority=1 limit=768

static QueueHandle_t readings;
static volatile int redraws;

static NOINLINE void read_thermistor(float *celsius)
{
    HOLD(240);
    *celsius = *celsius * 0.5f + 10;
    xQueueSend(readings, celsius, portMAX_DELAY);
    ESCAPE(held);
}

static void sensor_task(void *unused)
{
    ESCAPE(unused);
    for (float celsius = 0;; vTaskDelay(1))
        read_thermistor(&celsius);
}

static void control_task(void *set_point)
{
    HOLD(400);
    for (float celsius; xQueueReceive(readings, &celsius, portMAX_DELAY);)
        held[1] = celsius < *(float *)set_point;
    probe_exit(1);
}

static NOINLINE void redraw(void)
{
    HOLD(820);
    /* A new task's r4 holds the paint, and it is the deepest word of a saved context. */
    __asm__ volatile("movs r4, #0" ::: "r4", "cc");
    taskYIELD();
    redraws++;
}

static void display_task(void *unused)
{
    ESCAPE(unused);
    for (;; vTaskDelay(2))
        redraw();
}

static void feed_watchdog(TimerHandle_t timer)
{
    HOLD(160);
    ESCAPE(timer);
}

static void report_task(void *unused)
{
    static TaskStatus_t tasks[6];
    ESCAPE(unused);
    while (redraws < 4)
        vTaskDelay(3);
    vTaskSuspendAll();
    UBaseType_t count = uxTaskGetSystemState(tasks, 6, NULL);
    for (TaskStatus_t *task = tasks; task < tasks + count; task++) {
        char *deepest = probe_first_written(task->pxStackBase);
        probe_report(task->pcTaskName, (char *)task->pxEndOfStack - deepest);
    }
    probe_end();
    probe_exit(0);
}

int main(void)
{
    static float set_point = 19.5f;
    static StackType_t display_stack[400], report_stack[192];
    static StaticTask_t display, report;

    probe_begin("system");
    readings = xQueueCreate(2, sizeof(float));
    xTaskCreate(sensor_task, "sensor", 256, NULL, 2, NULL);
    xTaskCreate(control_task, "control", 320, &set_point, 3, NULL);
    xTaskCreateStatic(display_task, "display", 400, NULL, 1, display_stack, &display);
    xTaskCreateStatic(report_task, "report", 192, NULL, 1, report_stack, &report);
    xTimerStart(xTimerCreate("watchdog", 2, pdTRUE, NULL, feed_watchdog), 0);
    vTaskStartScheduler();
    return 1;
}
