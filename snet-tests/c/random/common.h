/* What the boxes of random networks share. */
#include "C4SNet.h"

/* A box name stands for one signature in a file, so each box has eight copies. */
#define BOX(name, ...) MAPPING(name, , __VA_ARGS__)
#define MAPPING(name, suffix, ...) \
    COPY(name##0##suffix, __VA_ARGS__) COPY(name##1##suffix, __VA_ARGS__) \
    COPY(name##2##suffix, __VA_ARGS__) COPY(name##3##suffix, __VA_ARGS__) \
    COPY(name##4##suffix, __VA_ARGS__) COPY(name##5##suffix, __VA_ARGS__) \
    COPY(name##6##suffix, __VA_ARGS__) COPY(name##7##suffix, __VA_ARGS__)
#define COPY(name, parameters, ...) void *name parameters { __VA_ARGS__; return hnd; }

/* A different `a` gives a different result, modulo 23, so a wrong state stays wrong. */
static inline int mix(unsigned a, unsigned b) { return (int)((a * 31 + b * 7 + 3) % 23) - 5; }
