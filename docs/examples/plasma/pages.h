/* Reading ahead on the MicroGrid, whose caches do not.

   A page of 4 KiB is one row in each DDR channel. If many cores read a line at a time, nearly every
   line costs a change of row. The lines of a page that is requested at once share that cost. */
#include <stdint.h>

enum { PAGE_BYTES = 4096, LINE_BYTES = 64 };

/* Starts to fetch the page that holds this address. Other processors read ahead by themselves. */
static inline void request_page(const void *at)
{
#ifdef __riscv
    /* Offsets have 12 bits, so they reach the whole page only from its middle. */
    const char *middle = (const char *)((uintptr_t)at & -PAGE_BYTES) + PAGE_BYTES / 2;
    __asm__("" : "+r"(middle));
    /* Nothing waits for a load into x0. */
#pragma GCC unroll 64
    for (int byte = -PAGE_BYTES / 2; byte < PAGE_BYTES / 2; byte += LINE_BYTES)
        __asm__ volatile("lb x0, %0" : : "m"(middle[byte]));
#else
    (void)at;
#endif
}
