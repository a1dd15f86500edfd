/* The prebuilt C library, whose printf and qsort call themselves to a limited depth. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "harness.h"

/* newlib-nano prints floats only on request. */
__asm__(".global _printf_float");

#define SYSCALL __attribute__((used))

SYSCALL void *_sbrk(ptrdiff_t bytes)
{
    static _Alignas(8) char heap[6 * 1024];
    static size_t used;
    if (used + bytes > sizeof heap)
        return (void *)-1;
    used += bytes;
    return heap + used - bytes;
}

SYSCALL int _write(int file, const char *text, int length)
{
    HOLD(64);
    ESCAPE(text + file);
    return length;
}

SYSCALL void _exit(int status) { probe_exit(status); }

#define UNSUPPORTED(name)                                                                          \
    SYSCALL int name(void) { return -1; }
UNSUPPORTED(_close)
UNSUPPORTED(_getpid)
UNSUPPORTED(_isatty)
UNSUPPORTED(_kill)
UNSUPPORTED(_lseek)
UNSUPPORTED(_read)
UNSUPPORTED(_fstat)

//@ entry strings bounded
ENTRY(strings)
{
    char line[48];
    strcpy(line, OPAQUE((const char *)"$GPGGA,123519,4807.038,N"));
    memmove(line + 1, line, OPAQUE(30));
    ESCAPE(strtol(strchr(line, ',') + 1, NULL, 10));
    ESCAPE(strstr(line, OPAQUE((const char *)"4807")));
}

//@ entry heap bounded
ENTRY(heap)
{
    char *block = OPAQUE(calloc(10, 4));
    free(OPAQUE(realloc(block, 200)));
}

//@ entry trigonometry bounded
ENTRY(trigonometry) { ESCAPE((int)(sin(OPAQUE(1e22)) * 100 + atan2f(OPAQUE(1.f), OPAQUE(2.f)))); }

//@ entry print_to_buffer finite indirect
ENTRY(print_to_buffer)
{
    char line[64];
    snprintf(line, sizeof line, "%-8s %04x %.3f", "vbat", OPAQUE(0x2a), OPAQUE(3.14159));
    ESCAPE(line);
}

/* To an unbuffered stream, the full printf calls itself once more with a buffer on the stack. */
//@ entry print_to_stream finite indirect
ENTRY(print_to_stream)
{
    setvbuf(stdout, NULL, _IONBF, 0);
    printf("boot %d\n", OPAQUE(3));
    fprintf(stderr, "%s: %g\n", "drift", OPAQUE(1e-7));
}

static int by_value(const void *left, const void *right)
{
    HOLD(40);
    return *(const short *)left - *(const short *)right;
}

//@ entry sort_and_search finite indirect
ENTRY(sort_and_search)
{
    static short samples[500];
    for (unsigned at = 0; at < 500; at++)
        samples[at] = at * 7919 % 1009;
    qsort(samples, 500, sizeof *samples, by_value);
    ESCAPE(bsearch(&samples[77], samples, 500, sizeof *samples, by_value));
}

int main(void)
{
    MEASURE(strings);
    MEASURE(heap);
    MEASURE(trigonometry);
    MEASURE(print_to_buffer);
    MEASURE(print_to_stream);
    MEASURE(sort_and_search);
    return 0;
}
