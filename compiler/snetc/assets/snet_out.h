/* The checked C4SNetOut. C4SNet.h includes this file when snetc compiles a source with
   SNET_CHECKED_OUT. A source that does not compile with it is compiled without.

   snetc wraps this file so that the source's macros do not apply within it. The macros here are
   expanded in the source, so their bodies have only keywords and names with a prefix.

   Every call, in C and in C++, becomes one call of snet_out(), which is always inlined. The loops of
   snet_loop.h are the exception.

   A value travels as a 64-bit word: an integer converted to long, a pointer as its address, and a
   floating-point number as the bits of a double. Its kind takes four bits of `kinds`, those of
   value i being (kinds >> 4 * i) & 15. All bits behind the last value are zero.

       kind            code  C type
       SNET_KIND_FIELD    1  c4snet_data_t *
       SNET_KIND_INT      2  an integer, bool or enum of up to 32 bits
       SNET_KIND_ULONG    6  a wider integer without a sign
       SNET_KIND_POINTER  9  any other pointer, which is right if it leads to a field
       SNET_KIND_LONG    10  a wider integer with a sign
       SNET_KIND_FLOAT   12  float, double or long double
       SNET_KIND_ZERO    15  an integer or pointer that the compiler knows to be zero

   A variant has the same encoding, with 1 for a field, 2 for an integer tag and 12 for a double one,
   and a call is right if it has every bit that its variant has. The runtime judges all other calls by
   their values: it converts an integer for a double, and accepts a wide one that holds a field.
   runtime/abi/src/out_call.rs is the runtime's side. */

#define SNET_KIND_FIELD 1
#define SNET_KIND_INT 2
#define SNET_KIND_ULONG 6
#define SNET_KIND_POINTER 9
#define SNET_KIND_LONG 10
#define SNET_KIND_FLOAT 12
#define SNET_KIND_ZERO 15

#define SNET_MOST_VALUES 31
#ifdef __clang__
#define SNET_HIDDEN __always_inline__, __nodebug__
#else
#define SNET_HIDDEN __always_inline__, __artificial__
#endif
#define SNET_INLINE extern __inline__ __attribute__((__gnu_inline__, SNET_HIDDEN))

typedef unsigned __int128 snet_kinds_t;

/* The presence of this section tells snetc that the source's calls are checked. */
__asm__(".pushsection .snet.calls,\"e\"\n.popsection");

#if defined __riscv
#define SNET_OPERANDS "%0,%1,%2,%3,%4,%5,%6"
#define SNET_ADDRESS "i"
#elif defined __clang__
#define SNET_OPERANDS "%c0,%c1,%c2,%c3,%c4,%c5,%c6"
#define SNET_ADDRESS "i"
#else
#define SNET_OPERANDS "%p0,%c1,%c2,%c3,%c4,%c5,%c6"
#define SNET_ADDRESS "X"
#endif

/* Describes a call with a constant variant to snetc, in a section that the linker drops. The
   description is made only if the call survives optimisation, and once for each inlined copy. */
SNET_INLINE void snet_describe(const char *file, int line, int variant, snet_kinds_t kinds)
{
    if (__builtin_constant_p(variant) && __builtin_constant_p(kinds))
        __asm__ __volatile__ __inline__(
            ".Lsnet_call%=:\n.pushsection .snet.calls,\"e?\"\n"
            ".quad .Lsnet_call%=," SNET_OPERANDS "\n.popsection"
            :
            : SNET_ADDRESS(file), "i"(line), "i"(variant), "i"((int)kinds), "i"((int)(kinds >> 32)),
              "i"((int)(kinds >> 64)), "i"((int)(kinds >> 96)));
}

#ifdef __x86_64__
/* Emits the record if its values turn out to be right, and raises a fault if not. */
void snet_rt_doubtful_out(void *hnd, int variant, const char *file, int line, snet_kinds_t kinds, ...);

/* The start of a handle. Variant v's word is demands[-v], and at least 16 variants have one. */
struct __attribute__((__may_alias__)) snet_frame {
    const struct __attribute__((__packed__)) snet_demands { snet_kinds_t word; } *demands;
    unsigned variants;
};

/* Whether an address is null, or has a field's type and mark in bytes 8 and 9. */
SNET_INLINE int snet_is_field(long address)
{
    typedef const unsigned short __attribute__((__may_alias__)) mark_t;
    /* The compiler must not conclude from the read what the box's pointer leads to. */
    __asm__("" : "+r"(address));
    return (unsigned long)address < 65536 ? !address : (((mark_t *)address)[4] & 0xfef0) == 0xc000;
}

SNET_INLINE int snet_is_right(void *hnd, int variant, int count, snet_kinds_t kinds, const long *values)
{
    const struct snet_frame *frame = (const struct snet_frame *)hnd;
    const snet_kinds_t lowest_bits = ~(snet_kinds_t)0 / 15;
    snet_kinds_t demands, pointers = kinds & kinds >> 3 & ~(kinds >> 1) & lowest_bits;
    int i;
    if (!(__builtin_constant_p(variant) && (unsigned)variant - 1 < 16)
        && __builtin_expect((unsigned)variant - 1 >= frame->variants, 0))
        return 0;
    demands = frame->demands[-(long)variant].word;
    /* If the variant has more labels than the call has values, it has one at position `count`. */
    if (__builtin_expect((demands & ~kinds & ~(snet_kinds_t)0 >> 4 * (SNET_MOST_VALUES - count)) != 0, 0))
        return 0;
    if (pointers) {
#pragma GCC unroll 31
        for (i = 0; i < count; i++)
            if ((pointers & demands) >> 4 * i & 1 && __builtin_expect(!snet_is_field(values[i]), 0))
                return 0;
    }
    return 1;
}
#endif

#ifdef SNET_OUTBOX
/* The part of a MicroGrid handle at the offset SNET_OUTBOX. runtime/abi/src/segment.rs describes it. */
struct __attribute__((__may_alias__)) snet_outbox {
    unsigned short step;
    char *next, *end;
};

void snet_rt_outbox_full(void *hnd);

/* Converts an entry's integers, at the positions whose bits are set, where its variant has a double. */
void snet_rt_to_doubles(void *hnd, long *entry, unsigned integers, unsigned unsigned_integers);

SNET_INLINE void snet_append(void *hnd, int variant, int count, snet_kinds_t kinds, const long *values)
{
    volatile struct snet_outbox *outbox = (volatile struct snet_outbox *)((char *)hnd + SNET_OUTBOX);
    char *entry = outbox->next, *next = entry + outbox->step, *end = outbox->end;
    int i;
    *(int *)entry = variant;
#pragma GCC unroll 31
    for (i = 0; i < count; i++) ((long *)entry)[1 + i] = values[i];
#ifdef SNET_DOUBLE_TAGS
    {
        unsigned integers = 0, unsigned_integers = 0;
#pragma GCC unroll 31
        for (i = 0; i < count; i++) {
            integers |= (unsigned)((kinds >> 4 * i & 3) == SNET_KIND_INT) << i;
            unsigned_integers |= (unsigned)((kinds >> 4 * i & 15) == SNET_KIND_ULONG) << i;
        }
        if (integers) snet_rt_to_doubles(hnd, (long *)entry, integers, unsigned_integers);
    }
#else
    (void)kinds;
#endif
    /* The monitor may hand on whatever lies before `next`, with the fields that it holds. */
    __asm__ __volatile__("" : : : "memory");
    outbox->next = next;
    if (__builtin_expect(next >= end, 0)) snet_rt_outbox_full(hnd);
}
#endif

SNET_INLINE long snet_bits(double value)
{
    union { double value; long bits; } both;
    both.value = value;
    return both.bits;
}

#ifdef SNET_LOOPS
#include <snet_loop.h>
#endif

/* What is left to do after snet_out(): nothing, to call the plain function, or to call snet_rt_doubtful_out(). */
#define SNET_DONE 0
#define SNET_PLAIN 1
#define SNET_DOUBTFUL 2

/* The first `count` of `values` are the call's. `file`, `line`, `count` and `kinds` are constants once
   the call is inlined. */
SNET_INLINE int snet_out(void *hnd, int variant, const char *file, int line, int count,
                         snet_kinds_t kinds, const long *values)
{
    snet_describe(file, line, variant, kinds);
#ifdef __x86_64__
    return snet_is_right(hnd, variant, count, kinds, values) ? SNET_PLAIN : SNET_DOUBTFUL;
#elif defined SNET_OUTBOX
    snet_append(hnd, variant, count, kinds, values);
    return SNET_DONE;
#else
    (void)hnd, (void)count, (void)values;
    return SNET_PLAIN;
#endif
}

/* The arguments of a call. */
struct snet_call {
    void *snet_hnd;
    int snet_variant, snet_count;
    snet_kinds_t snet_kinds;
    long snet_values[SNET_MOST_VALUES];
};

#ifdef __x86_64__
#define SNET_IF_DOUBTFUL(action) if (snet_this_way == SNET_DOUBTFUL) action;
#else
#define SNET_IF_DOUBTFUL(action)
#endif
#ifndef SNET_LOOPS
#define SNET_UNLESS_SINK(most, call)
#endif

/* The plain function is called from a statement in the box's own code, which a backtrace then shows.
   gcc marks that statement's line only in a block of two.
   `gather` fills `snet_this_call`. Its C++ temporaries last until the record has been emitted.
   `most` is a constant that the number of values does not exceed, and `pass` calls a function with
   the given arguments and then the values. */
#define SNET_CALL(gather, most, pass) __extension__({ \
    struct snet_call snet_this_call; \
    gather, SNET_EMIT(snet_this_call, most, pass); \
})
#define SNET_EMIT(call, most, pass) ({ \
    SNET_UNLESS_SINK(most, call) { \
        const int snet_this_way = \
            snet_out(call.snet_hnd, call.snet_variant, __FILE__, __LINE__, call.snet_count, call.snet_kinds, call.snet_values); \
        SNET_IF_DOUBTFUL(pass(most, call, snet_rt_doubtful_out, call.snet_hnd, call.snet_variant, __FILE__, __LINE__, call.snet_kinds)) \
        if (snet_this_way == SNET_PLAIN) { (void)0; pass(most, call, (C4SNetOut), call.snet_hnd, call.snet_variant); } \
    } \
})

/* In both languages the box's arguments stay the arguments of one function call, so each is
   evaluated once, and in the compiler's usual order. */
#ifdef __cplusplus

extern "C++" {
#define SNET_STATIC static inline __attribute__((SNET_HIDDEN))

template <class T> SNET_STATIC int snet_kind(T) { return sizeof(T) > 4 ? SNET_KIND_LONG : SNET_KIND_INT; }
SNET_STATIC int snet_kind(unsigned long) { return SNET_KIND_ULONG; }
SNET_STATIC int snet_kind(unsigned long long) { return SNET_KIND_ULONG; }
template <class T> SNET_STATIC int snet_kind(T *) { return SNET_KIND_POINTER; }
SNET_STATIC int snet_kind(const c4snet_data_t *) { return SNET_KIND_FIELD; }
SNET_STATIC int snet_kind(c4snet_data_t *) { return SNET_KIND_FIELD; }
SNET_STATIC int snet_kind(float) { return SNET_KIND_FLOAT; }
SNET_STATIC int snet_kind(double) { return SNET_KIND_FLOAT; }
SNET_STATIC int snet_kind(long double) { return SNET_KIND_FLOAT; }

/* The plain function gets a small, trivially copied object as its bytes, which a source may rely on.
   Any other object is converted to the integer or pointer that it stands for. */
template <class T, bool = __is_class(T) && (sizeof(T) > 8 || !__is_trivially_constructible(T, const T &))>
struct snet_converted { typedef T type; };
template <class T> struct snet_converted<T, true> { typedef __decltype(+*(T *)0) type; };

/* This is incomplete for an object, whose source then needs the plain function. */
template <bool> struct snet_scalar;
template <> struct snet_scalar<true> {};

template <class T> SNET_STATIC long snet_word(T value)
{
    (void)sizeof(snet_scalar<!__is_class(T) && !__is_union(T)>);
    return (long)value;
}
SNET_STATIC long snet_word(float value) { return snet_bits(value); }
SNET_STATIC long snet_word(double value) { return snet_bits(value); }
SNET_STATIC long snet_word(long double value) { return snet_bits(value); }

SNET_STATIC snet_kinds_t snet_kinds() { return 0; }
template <class T, class... Later> SNET_STATIC snet_kinds_t snet_kinds(T value, Later... later)
{
    int kind = snet_kind(value);
    long word = snet_word(value);
    if (kind != SNET_KIND_FLOAT && __builtin_constant_p(word) && !word) kind = SNET_KIND_ZERO;
    return kind | snet_kinds(later...) << 4;
}

template <class... T>
SNET_STATIC void snet_gather_scalars(snet_call *call, void *hnd, int variant, T... value)
{
    const snet_call all = {hnd, variant, sizeof...(T), snet_kinds(value...), {snet_word(value)...}};
    *call = all;
}

template <class... T>
SNET_STATIC void snet_gather(snet_call *call, void *hnd, int variant, T... value)
{
    snet_gather_scalars(call, hnd, variant, static_cast<typename snet_converted<T>::type>(value)...);
}
}

/* Calls `function` with its first arguments and at least `count` values. The surplus ones are zero. */
#define SNET_FOUR(v, i) v[i], v[i + 1], v[i + 2], v[i + 3]
#define SNET_EIGHT(v, i) SNET_FOUR(v, i), SNET_FOUR(v, i + 4)
#define SNET_PASS(count, v, function, ...) \
    (count == 0 ? function(__VA_ARGS__) \
     : count == 1 ? function(__VA_ARGS__, v[0]) \
     : count == 2 ? function(__VA_ARGS__, v[0], v[1]) \
     : count == 3 ? function(__VA_ARGS__, v[0], v[1], v[2]) \
     : count == 4 ? function(__VA_ARGS__, SNET_FOUR(v, 0)) \
     : count <= 6 ? function(__VA_ARGS__, SNET_FOUR(v, 0), v[4], v[5]) \
     : count <= 8 ? function(__VA_ARGS__, SNET_EIGHT(v, 0)) \
     : count <= 16 ? function(__VA_ARGS__, SNET_EIGHT(v, 0), SNET_EIGHT(v, 8)) \
     : function(__VA_ARGS__, SNET_EIGHT(v, 0), SNET_EIGHT(v, 8), SNET_EIGHT(v, 16), \
                SNET_FOUR(v, 24), v[28], v[29], v[30]))

#define SNET_PASS_CALL(most, call, ...) SNET_PASS(call.snet_count, call.snet_values, __VA_ARGS__)
#define C4SNetOut(...) SNET_CALL(snet_gather(&snet_this_call, __VA_ARGS__), SNET_MOST_VALUES, SNET_PASS_CALL)

#else

/* The value as a variadic call would pass it, with arrays as pointers and small integers as int. */
#define SNET_PROMOTED(x) (1 ? (x) : 0)
#define SNET_IS_FLOAT(x) (__builtin_classify_type(SNET_PROMOTED(x)) >= 8)
#define SNET_WORD(x) \
    __builtin_choose_expr(SNET_IS_FLOAT(x), snet_bits(__builtin_choose_expr(SNET_IS_FLOAT(x), (x), 0)), \
                          (long)(x))
#define SNET_KIND(x) \
    (snet_kinds_t)(SNET_IS_FLOAT(x) ? SNET_KIND_FLOAT \
        : __builtin_constant_p((long)(x)) && !(long)(x) ? SNET_KIND_ZERO \
        : _Generic(SNET_PROMOTED(x), c4snet_data_t *: 1, const c4snet_data_t *: 1, default: 0) \
            ? SNET_KIND_FIELD \
        : __builtin_classify_type(SNET_PROMOTED(x)) == 5 ? SNET_KIND_POINTER \
        : _Generic(SNET_PROMOTED(x), unsigned long: 1, unsigned long long: 1, default: 0) ? SNET_KIND_ULONG \
        : sizeof SNET_PROMOTED(x) > 4 ? SNET_KIND_LONG : SNET_KIND_INT)

/* SNET_EACH_n(m, end, values) is m(first, m(second, ... end)). */
#define SNET_EACH_0(m, end, ...) end
#define SNET_EACH_1(m, end, x, ...) m(x, SNET_EACH_0(m, end, __VA_ARGS__))
#define SNET_EACH_2(m, end, x, ...) m(x, SNET_EACH_1(m, end, __VA_ARGS__))
#define SNET_EACH_3(m, end, x, ...) m(x, SNET_EACH_2(m, end, __VA_ARGS__))
#define SNET_EACH_4(m, end, x, ...) m(x, SNET_EACH_3(m, end, __VA_ARGS__))
#define SNET_EACH_5(m, end, x, ...) m(x, SNET_EACH_4(m, end, __VA_ARGS__))
#define SNET_EACH_6(m, end, x, ...) m(x, SNET_EACH_5(m, end, __VA_ARGS__))
#define SNET_EACH_7(m, end, x, ...) m(x, SNET_EACH_6(m, end, __VA_ARGS__))
#define SNET_EACH_8(m, end, x, ...) m(x, SNET_EACH_7(m, end, __VA_ARGS__))
#define SNET_EACH_9(m, end, x, ...) m(x, SNET_EACH_8(m, end, __VA_ARGS__))
#define SNET_EACH_10(m, end, x, ...) m(x, SNET_EACH_9(m, end, __VA_ARGS__))
#define SNET_EACH_11(m, end, x, ...) m(x, SNET_EACH_10(m, end, __VA_ARGS__))
#define SNET_EACH_12(m, end, x, ...) m(x, SNET_EACH_11(m, end, __VA_ARGS__))
#define SNET_EACH_13(m, end, x, ...) m(x, SNET_EACH_12(m, end, __VA_ARGS__))
#define SNET_EACH_14(m, end, x, ...) m(x, SNET_EACH_13(m, end, __VA_ARGS__))
#define SNET_EACH_15(m, end, x, ...) m(x, SNET_EACH_14(m, end, __VA_ARGS__))
#define SNET_EACH_16(m, end, x, ...) m(x, SNET_EACH_15(m, end, __VA_ARGS__))
#define SNET_EACH_17(m, end, x, ...) m(x, SNET_EACH_16(m, end, __VA_ARGS__))
#define SNET_EACH_18(m, end, x, ...) m(x, SNET_EACH_17(m, end, __VA_ARGS__))
#define SNET_EACH_19(m, end, x, ...) m(x, SNET_EACH_18(m, end, __VA_ARGS__))
#define SNET_EACH_20(m, end, x, ...) m(x, SNET_EACH_19(m, end, __VA_ARGS__))
#define SNET_EACH_21(m, end, x, ...) m(x, SNET_EACH_20(m, end, __VA_ARGS__))
#define SNET_EACH_22(m, end, x, ...) m(x, SNET_EACH_21(m, end, __VA_ARGS__))
#define SNET_EACH_23(m, end, x, ...) m(x, SNET_EACH_22(m, end, __VA_ARGS__))
#define SNET_EACH_24(m, end, x, ...) m(x, SNET_EACH_23(m, end, __VA_ARGS__))
#define SNET_EACH_25(m, end, x, ...) m(x, SNET_EACH_24(m, end, __VA_ARGS__))
#define SNET_EACH_26(m, end, x, ...) m(x, SNET_EACH_25(m, end, __VA_ARGS__))
#define SNET_EACH_27(m, end, x, ...) m(x, SNET_EACH_26(m, end, __VA_ARGS__))
#define SNET_EACH_28(m, end, x, ...) m(x, SNET_EACH_27(m, end, __VA_ARGS__))
#define SNET_EACH_29(m, end, x, ...) m(x, SNET_EACH_28(m, end, __VA_ARGS__))
#define SNET_EACH_30(m, end, x, ...) m(x, SNET_EACH_29(m, end, __VA_ARGS__))
#define SNET_EACH_31(m, end, x, ...) m(x, SNET_EACH_30(m, end, __VA_ARGS__))

#define SNET_AND_KIND(x, later) (SNET_KIND(x) | (later) << 4)
#define SNET_AND_WORD(x, ...) SNET_WORD(x), __VA_ARGS__

/* SNET_VALUES_n(v) is the first n elements, each behind a comma. */
#define SNET_VALUES_0(v)
#define SNET_VALUES_1(v) SNET_VALUES_0(v), v[0]
#define SNET_VALUES_2(v) SNET_VALUES_1(v), v[1]
#define SNET_VALUES_3(v) SNET_VALUES_2(v), v[2]
#define SNET_VALUES_4(v) SNET_VALUES_3(v), v[3]
#define SNET_VALUES_5(v) SNET_VALUES_4(v), v[4]
#define SNET_VALUES_6(v) SNET_VALUES_5(v), v[5]
#define SNET_VALUES_7(v) SNET_VALUES_6(v), v[6]
#define SNET_VALUES_8(v) SNET_VALUES_7(v), v[7]
#define SNET_VALUES_9(v) SNET_VALUES_8(v), v[8]
#define SNET_VALUES_10(v) SNET_VALUES_9(v), v[9]
#define SNET_VALUES_11(v) SNET_VALUES_10(v), v[10]
#define SNET_VALUES_12(v) SNET_VALUES_11(v), v[11]
#define SNET_VALUES_13(v) SNET_VALUES_12(v), v[12]
#define SNET_VALUES_14(v) SNET_VALUES_13(v), v[13]
#define SNET_VALUES_15(v) SNET_VALUES_14(v), v[14]
#define SNET_VALUES_16(v) SNET_VALUES_15(v), v[15]
#define SNET_VALUES_17(v) SNET_VALUES_16(v), v[16]
#define SNET_VALUES_18(v) SNET_VALUES_17(v), v[17]
#define SNET_VALUES_19(v) SNET_VALUES_18(v), v[18]
#define SNET_VALUES_20(v) SNET_VALUES_19(v), v[19]
#define SNET_VALUES_21(v) SNET_VALUES_20(v), v[20]
#define SNET_VALUES_22(v) SNET_VALUES_21(v), v[21]
#define SNET_VALUES_23(v) SNET_VALUES_22(v), v[22]
#define SNET_VALUES_24(v) SNET_VALUES_23(v), v[23]
#define SNET_VALUES_25(v) SNET_VALUES_24(v), v[24]
#define SNET_VALUES_26(v) SNET_VALUES_25(v), v[25]
#define SNET_VALUES_27(v) SNET_VALUES_26(v), v[26]
#define SNET_VALUES_28(v) SNET_VALUES_27(v), v[27]
#define SNET_VALUES_29(v) SNET_VALUES_28(v), v[28]
#define SNET_VALUES_30(v) SNET_VALUES_29(v), v[29]
#define SNET_VALUES_31(v) SNET_VALUES_30(v), v[30]
#define SNET_PASS_CALL(count, call, function, ...) function(__VA_ARGS__ SNET_VALUES_##count(call.snet_values))

/* The compiler copies a whole function to each call before it prunes it, so most calls take a short one. */
SNET_INLINE void snet_gather_few(struct snet_call *call, int count, snet_kinds_t kinds, void *hnd,
                                 int variant, long v0, long v1, long v2, long v3, ...)
{
    long *v = call->snet_values;
    call->snet_hnd = hnd, call->snet_variant = variant, call->snet_count = count, call->snet_kinds = kinds;
    v[0] = v0, v[1] = v1, v[2] = v2, v[3] = v3;
}

SNET_INLINE void snet_gather(struct snet_call *call, int count, snet_kinds_t kinds, void *hnd, int
    variant, long v0, long v1, long v2, long v3, long v4, long v5, long v6, long v7, long v8,
    long v9, long v10, long v11, long v12, long v13, long v14, long v15, long v16, long v17,
    long v18, long v19, long v20, long v21, long v22, long v23, long v24, long v25, long v26,
    long v27, long v28, long v29, long v30, ...)
{
    long *v = call->snet_values;
    call->snet_hnd = hnd, call->snet_variant = variant, call->snet_count = count, call->snet_kinds = kinds;
    v[0] = v0, v[1] = v1, v[2] = v2, v[3] = v3, v[4] = v4, v[5] = v5, v[6] = v6, v[7] = v7,
    v[8] = v8, v[9] = v9, v[10] = v10, v[11] = v11, v[12] = v12, v[13] = v13, v[14] = v14,
    v[15] = v15, v[16] = v16, v[17] = v17, v[18] = v18, v[19] = v19, v[20] = v20, v[21] = v21,
    v[22] = v22, v[23] = v23, v[24] = v24, v[25] = v25, v[26] = v26, v[27] = v27, v[28] = v28,
    v[29] = v29, v[30] = v30;
}

#define SNET_PICK(hnd, variant, v0, v1, v2, v3, v4, v5, v6, v7, v8, v9, v10, v11, v12, v13, v14, \
    v15, v16, v17, v18, v19, v20, v21, v22, v23, v24, v25, v26, v27, v28, v29, v30, picked, ...) \
    picked
#define SNET_COUNT(...) SNET_PICK(__VA_ARGS__, 31, 30, 29, 28, 27, 26, 25, 24, 23, 22, 21, 20, 19, 18, \
    17, 16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0, ~)

/* With more than SNET_MOST_VALUES values this picks a value, not SNET_GATHER, and the source does not
   compile. */
#define SNET_EIGHT_TIMES(x) x, x, x, x, x, x, x, x
#define SNET_PICK_FROM(...) SNET_PICK(__VA_ARGS__)
#define SNET_GATHER_FOR(...) SNET_PICK_FROM(__VA_ARGS__, SNET_EIGHT_TIMES(SNET_GATHER), \
    SNET_EIGHT_TIMES(SNET_GATHER), SNET_EIGHT_TIMES(SNET_GATHER), SNET_EIGHT_TIMES(SNET_GATHER), ~)
#define SNET_GATHER(count, hnd, variant, ...) \
    __builtin_choose_expr(count <= 4, snet_gather_few, snet_gather)( \
        &snet_this_call, count, SNET_EACH_##count(SNET_AND_KIND, (snet_kinds_t)0, __VA_ARGS__), hnd, \
        variant, SNET_EACH_##count(SNET_AND_WORD, 0, __VA_ARGS__), \
        0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0)
#define SNET_EXPANDED(gather, count, ...) SNET_CALL(gather(count, __VA_ARGS__), count, SNET_PASS_CALL)
#define C4SNetOut(...) SNET_EXPANDED(SNET_GATHER_FOR(__VA_ARGS__), SNET_COUNT(__VA_ARGS__), __VA_ARGS__, ~)

#endif
