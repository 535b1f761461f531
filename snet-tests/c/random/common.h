/* What the boxes of random networks share. */
#include "C4SNet.h"

/* A box name stands for one signature in a file, so each box has eight copies. */
#define BOX(name, ...) MAPPING(name, , __VA_ARGS__)
#define MAPPING(name, suffix, ...) \
    COPY(name##0##suffix, __VA_ARGS__) COPY(name##1##suffix, __VA_ARGS__) \
    COPY(name##2##suffix, __VA_ARGS__) COPY(name##3##suffix, __VA_ARGS__) \
    COPY(name##4##suffix, __VA_ARGS__) COPY(name##5##suffix, __VA_ARGS__) \
    COPY(name##6##suffix, __VA_ARGS__) COPY(name##7##suffix, __VA_ARGS__)
#ifndef ONLY_WANTED
#define COPY(name, parameters, ...) void *name parameters { __VA_ARGS__; return hnd; }
#else
/* For inlining, only the boxes for which WANTS_name is 1 are compiled. Half of them doze before and
   after their work, so that their loops are preempted. The others can take tight loops. */
#ifdef __riscv
#include <microgrid.h>
#include <unistd.h>
/* On the MicroGrid one call in 32 sleeps, for up to 1 ms. */
static inline void doze(void)
{
    unsigned hash = mg_cycles() * 2654435761u;
    if (hash >> 27 == 0) usleep(hash >> 17 & 1023);
}
#else
void doze(void);
#endif
#define DOZE if ((sizeof __func__ + __func__[sizeof __func__ - 2]) % 2) doze()
#define DEFINE_1 ~, DEFINE
#define DEFINE(name, parameters, ...) void *name parameters { DOZE; __VA_ARGS__; DOZE; return hnd; }
#define OMIT(...)
#define SECOND(first, second, ...) second
#define CHOOSE(...) SECOND(__VA_ARGS__, OMIT, ~)
#define PASTE(wanted) CHOOSE(DEFINE_##wanted)
#define DEFINE_IF(wanted) PASTE(wanted)
#define COPY(name, ...) DEFINE_IF(WANTS_##name)(name, __VA_ARGS__)
#endif

/* A different `a` gives a different result, modulo 23, so a wrong state stays wrong. */
static inline int mix(unsigned a, unsigned b) { return (int)((a * 31 + b * 7 + 3) % 23) - 5; }
