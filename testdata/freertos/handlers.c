/* Two handlers that differ in one call. The UART's is wrong. */
#include "FreeRTOS.h"
#include "queue.h"
#include "task.h"

static QueueHandle_t events;

static NOINLINE void post(char event) { xQueueSend(events, &event, 0); }

static NOINLINE void post_from_isr(char event) { xQueueSendFromISR(events, &event, NULL); }

void UART_IRQHandler(void) { post('u'); }

void ADC_IRQHandler(void) { post_from_isr('a'); }

static void listen(void *unused)
{
    ESCAPE(unused);
    for (char event; xQueueReceive(events, &event, portMAX_DELAY);)
        post(event);
}

int main(void)
{
    events = xQueueCreate(4, 1);
    xTaskCreate(listen, "listen", 128, NULL, 1, NULL);
    vTaskStartScheduler();
}
