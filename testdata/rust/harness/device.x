PROVIDE(UART = DefaultHandler);
PROVIDE(ADC = DefaultHandler);
PROVIDE(TIMER = DefaultHandler);
PROVIDE(RADIO = DefaultHandler);
PROVIDE(SWI0 = DefaultHandler);
PROVIDE(SWI1 = DefaultHandler);
