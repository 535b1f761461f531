/* The parts of the loops that snetc appends to a box source. snet_out.h includes this file when
   SNET_LOOPS is defined. runtime/abi/src/strip.rs describes strips, and snetc defines the offsets.

   A loop calls its box with the address of a local struct snet_sink, plus one. The handles of the
   runtime are even, so once the box is inlined the compiler knows which kind it has, and C4SNetOut
   becomes stores to the strip's columns.

   That is right only if the handle reaches no code that is not inlined, and each call emits at most
   once, as its signature says, and not before a C4SNetFail. Each of these four claims has a symbol, to
   which the loop refers on every path on which the claim fails. So the symbol is gone from the optimised
   loop only if the compiler has proved the claim, and snetc uses no loop that refers to one. */

extern const char snet_unproved_local __attribute__((__weak__));
extern const char snet_unproved_once __attribute__((__weak__));
extern const char snet_unproved_fit __attribute__((__weak__));
extern const char snet_unproved_intact __attribute__((__weak__));
#define SNET_CLAIM(holds, symbol) if (!(holds)) __asm__ __volatile__("" : : "r"(&symbol))

#define SNET_LOOP_VALUES 16
#define SNET_LOOP_INPUTS 4

/* A variant, with its kinds as in snet_out.h, a bit for each label that is a long, and the column of each. */
struct snet_variant {
    unsigned long kinds;
    unsigned longs;
    unsigned columns[SNET_LOOP_VALUES];
};

struct snet_sink {
    void *frame;
    char *strip;
    const struct snet_variant *variants;
    unsigned variant_count;
    int is_tight;
    /* The running call's record, and the end of the loop. */
    unsigned long index, end;
    /* The first fields of the call's input. An emitted pointer that is not a c4snet_data_t * is known
       to be a field if it equals one of them. */
    long inputs[SNET_LOOP_INPUTS];
    int has_emitted;
    /* Becomes SNET_SOME_EMITTED_NOTHING once a call has returned without an output. */
    unsigned gaps;
    /* The address of snet_unproved_local. Nothing reads it, so the compiler keeps the store, and the
       reference to that symbol, only if unknown code can reach the sink. */
    const char *unread;
};

void snet_rt_attend_in_loop(void *frame);

#define SNET_CELL(type, sink, column) (((type *)((sink)->strip + (column)))[(sink)->index])

/* Stores the position, and then returns whether the runtime has a request. */
SNET_INLINE int snet_advance(struct snet_sink *sink, unsigned long position)
{
    __atomic_store_n((unsigned *)(sink->strip + SNET_POSITION), (unsigned)position, __ATOMIC_RELEASE);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    return __builtin_expect(__atomic_load_n((unsigned *)((char *)sink->frame + SNET_REQUEST), __ATOMIC_RELAXED) != 0, 0);
}

SNET_INLINE void snet_store(struct snet_sink *sink, const struct snet_variant *variant, int i,
                            unsigned long kinds, long value)
{
    const unsigned wanted = variant->kinds >> 4 * i & 15, kind = kinds >> 4 * i & 15;
    const long *inputs = sink->inputs;
    if (wanted == SNET_KIND_FIELD) {
        SNET_CELL(long, sink, variant->columns[i]) = value;
        SNET_CLAIM(kind != SNET_KIND_POINTER || value == inputs[0] || value == inputs[1]
                   || value == inputs[2] || value == inputs[3], snet_unproved_fit);
    } else if (wanted == SNET_KIND_FLOAT) {
        union { long bits; double value; } both;
        both.bits = value;
        SNET_CELL(double, sink, variant->columns[i]) = kind == SNET_KIND_FLOAT ? both.value
            : kind == SNET_KIND_ULONG ? (double)(unsigned long)value
            : kind == SNET_KIND_INT && value == (int)value ? (double)(int)value : (double)value;
    } else if (variant->longs >> i & 1) {
        SNET_CELL(long, sink, variant->columns[i]) = value;
    } else if (wanted) {
        SNET_CELL(int, sink, variant->columns[i]) = (int)value;
    }
}

/* Begins an output, and returns whether the box has such a variant. */
SNET_INLINE int snet_begin(struct snet_sink *sink, int variant, unsigned long kinds)
{
    const int exists = (unsigned)variant - 1 < sink->variant_count;
    unsigned long wanted;
    SNET_CLAIM(!sink->has_emitted, snet_unproved_once);
    SNET_CLAIM(exists, snet_unproved_fit);
    sink->has_emitted = 1;
    if (!exists) return 0;
    wanted = sink->variants[variant - 1].kinds;
    /* An integer for a double counts as a floating-point value, since snet_store() converts it. */
    kinds |= (kinds >> 1 & wanted >> 3 & ~0ul / 15) * SNET_KIND_FLOAT;
    SNET_CLAIM(!(wanted & ~kinds), snet_unproved_fit);
    return 1;
}

SNET_INLINE void snet_end(struct snet_sink *sink, int variant)
{
    SNET_CELL(int, sink, SNET_VARIANTS) = variant;
    /* The call may go on for long, so the monitor must be able to hand on its output before it returns. */
    if (!sink->is_tight && snet_advance(sink, 2 * sink->index + 1)) {
        snet_rt_attend_in_loop(sink->frame);
        sink->end = 0;
    }
}

/* A call stores no more values than it has. If its variant wants more, it does not fit. */
#define SNET_STORE(i) if (i < count) snet_store(sink, shape, i, kinds, values[i]);
#define SNET_STORE_FOUR(i) SNET_STORE(i) SNET_STORE(i + 1) SNET_STORE(i + 2) SNET_STORE(i + 3)

#define SNET_SINK_OUT(name, stores) \
    SNET_INLINE void name(void *hnd, int variant, int count, unsigned long kinds, const long *values) \
    { \
        struct snet_sink *sink = (struct snet_sink *)((char *)hnd - 1); \
        if (snet_begin(sink, variant, kinds)) { \
            const struct snet_variant *shape = &sink->variants[variant - 1]; \
            stores snet_end(sink, variant); \
        } \
    }
SNET_SINK_OUT(snet_sink_few, SNET_STORE_FOUR(0))
SNET_SINK_OUT(snet_sink_many, SNET_STORE_FOUR(0) SNET_STORE_FOUR(4) SNET_STORE_FOUR(8) SNET_STORE_FOUR(12))

SNET_INLINE int snet_is_sink(void *hnd) { return __builtin_constant_p((long)hnd & 1) && (long)hnd & 1; }

/* Stores a call's record if its handle is a sink, and otherwise runs the statement that follows. The
   compiler copies a whole function to each call before it prunes it, so most calls take the short one. */
#define SNET_UNLESS_SINK(most, call) \
    if (snet_is_sink(call.snet_hnd)) \
        most <= 4 ? snet_sink_few(call.snet_hnd, call.snet_variant, call.snet_count, (unsigned long)call.snet_kinds, call.snet_values) \
                  : snet_sink_many(call.snet_hnd, call.snet_variant, call.snet_count, (unsigned long)call.snet_kinds, call.snet_values); \
    else

/* Returns the runtime's own handle, for C4SNetFail. That function reads the call's record from the
   strip, where an output would have replaced it. It also serves any request of the monitor, so the loop
   must return after this call. */
SNET_INLINE void *snet_failing(void *hnd)
{
    if (snet_is_sink(hnd)) {
        struct snet_sink *sink = (struct snet_sink *)((char *)hnd - 1);
        SNET_CLAIM(!sink->has_emitted, snet_unproved_intact);
        sink->end = 0;
        return sink->frame;
    }
    return hnd;
}
#define C4SNetFail(snet_hnd, ...) C4SNetFail(snet_failing(snet_hnd), __VA_ARGS__)

/* The rest is expanded behind the box's source, whose macros may have redefined ordinary words. */
typedef void *snet_field_t;
typedef long snet_address_t;
typedef int snet_tag_t;
typedef double snet_real_t;
typedef void snet_nothing_t;
typedef unsigned snet_bound_t;
typedef struct snet_sink snet_sink_t;
typedef const struct snet_variant snet_variant_t;

SNET_INLINE void snet_open(snet_sink_t *sink, void *frame, void *strip, snet_variant_t *variants,
                           unsigned variant_count, int is_tight, unsigned long from, unsigned long to)
{
    sink->frame = frame;
    sink->strip = (char *)strip;
    sink->variants = variants;
    sink->variant_count = variant_count;
    sink->is_tight = is_tight;
    sink->index = from;
    /* The runtime rounds the count, and it is not zero. Saying so, here and by the test in snet_next(),
       spares the compiler the loops for a remainder. */
    sink->end = is_tight ? from + ((to - from) & -(unsigned long)SNET_TIGHT_RECORDS) : to;
    sink->inputs[0] = sink->inputs[1] = sink->inputs[2] = sink->inputs[3] = 0;
    sink->has_emitted = sink->gaps = 0;
    sink->unread = &snet_unproved_local;
}

SNET_INLINE void *snet_handle(snet_sink_t *sink) { return (char *)sink + 1; }
SNET_INLINE int snet_tag(snet_sink_t *sink, unsigned column) { return SNET_CELL(int, sink, column); }
SNET_INLINE long snet_long(snet_sink_t *sink, unsigned column) { return SNET_CELL(long, sink, column); }
SNET_INLINE double snet_double(snet_sink_t *sink, unsigned column) { return SNET_CELL(double, sink, column); }
SNET_INLINE void *snet_field(snet_sink_t *sink, unsigned column) { return SNET_CELL(void *, sink, column); }
SNET_INLINE void *snet_parameter(void *frame, unsigned position)
{
    return *(long **)((char *)frame + SNET_PARAMETERS) + position;
}

SNET_INLINE void snet_know(snet_sink_t *sink, int nth, void *field) { sink->inputs[nth] = (long)field; }

SNET_INLINE unsigned snet_result(snet_sink_t *sink)
{
    return (unsigned)(sink->is_tight ? sink->end : sink->index) | sink->gaps;
}

/* Ends a call, and returns whether the loop goes on. */
SNET_INLINE int snet_next(snet_sink_t *sink)
{
    if (!sink->has_emitted) {
        SNET_CELL(int, sink, SNET_VARIANTS) = 0;
        sink->gaps |= SNET_SOME_EMITTED_NOTHING;
    }
    sink->has_emitted = 0;
    sink->index++;
    if (sink->is_tight) return sink->index != sink->end;
    return !snet_advance(sink, 2 * sink->index) && sink->index < sink->end;
}

#ifdef __cplusplus
#define SNET_LINKAGE extern "C"
#else
#define SNET_LINKAGE
#endif

/* A loop names its box by the symbol, as a direct call does. The name in the source may be overloaded,
   lie in a namespace, or belong to another function. */
#define SNET_ALIAS(name, parameters, symbol) static snet_nothing_t name parameters __attribute__((__alias__(symbol)))

#define SNET_HEAD(name, attribute)                                                                \
    SNET_LINKAGE __attribute__((__visibility__("hidden"), __flatten__, attribute)) snet_bound_t name( \
        snet_field_t snet_frame, snet_field_t __restrict snet_strip, snet_bound_t snet_from, snet_bound_t snet_to)
#define SNET_USUAL_HEAD(name) SNET_HEAD(name, )
#define SNET_TIGHT_HEAD(name) SNET_HEAD(name, __target__("avx2"))
