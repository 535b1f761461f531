/* sac2c's output includes this for the module SNet. It gives the calls of SNet::out the types of their values, which a
   variadic call would lose. */
#ifndef SNET_SAC_H
#define SNET_SAC_H
#pragma GCC system_header

enum snet_sac_kind { SNET_SAC_ARRAY, SNET_SAC_INTEGER, SNET_SAC_FLOATING, SNET_SAC_OTHER };

struct snet_sac_value {
    enum snet_sac_kind kind;
    union { void *array; long integer; double floating; } as;
};

void snet_sac_emit(void *handle, int count, const struct snet_sac_value *variant_and_values);

/* Frees an object if it is a result of wrap(), and tells whether it was. */
int snet_sac_drop(void *object);

#ifndef SNET_SAC_ADAPTER
/* SaC's bool is C's or an int, depending on how sac2c was configured. */
__attribute__((weak)) const int snet_sac_bool_bytes = sizeof(bool);

static inline struct snet_sac_value snet_sac_array(int unused, void *it)
{
    return (struct snet_sac_value){SNET_SAC_ARRAY, {.array = it}};
}

static inline struct snet_sac_value snet_sac_integer(int unused, long it)
{
    return (struct snet_sac_value){SNET_SAC_INTEGER, {.integer = it}};
}

static inline struct snet_sac_value snet_sac_floating(int unused, double it)
{
    return (struct snet_sac_value){SNET_SAC_FLOATING, {.floating = it}};
}

static inline struct snet_sac_value snet_sac_other(int unused, ...)
{
    return (struct snet_sac_value){SNET_SAC_OTHER, {0}};
}

/* The conditional turns the small integer types into int. */
#define SNET_SAC_VALUE(x) \
    _Generic(1 ? (x) : 0, void *: snet_sac_array, int: snet_sac_integer, unsigned: snet_sac_integer, \
             long: snet_sac_integer, long long: snet_sac_integer, float: snet_sac_floating, \
             double: snet_sac_floating, default: snet_sac_other)(0, x)

/* snetc appends SNET_SAC_EACH_n, which applies that to the first of n values and so on. */
#define SNET_SAC_PASTE(a, b) a##b
#define SNET_SAC_EMIT(handle, count, ...) \
    snet_sac_emit(handle, count, (const struct snet_sac_value[]){SNET_SAC_PASTE(SNET_SAC_EACH_, count)(__VA_ARGS__)})
#define snet_sac_out(handle, ...) SNET_SAC_EMIT(handle, SNET_SAC_COUNT(__VA_ARGS__), __VA_ARGS__)

/* sac2c also declares the function, and the parentheses keep the macro from applying there. */
#undef SAC_ND_DECL_FUN2
#define SAC_ND_DECL_FUN2(name, type, ...) type(name)(__VA_ARGS__)

/* sac2c leaves out the function that frees an external type, and so would leak each result of wrap() with its array. */
#undef SAC_ND_FREE__DATA__SCL_HID
#define SAC_ND_FREE__DATA__SCL_HID(variable, free_function) \
    { \
        if (!snet_sac_drop(SAC_ND_A_FIELD(variable))) free_function(SAC_ND_A_FIELD(variable)); \
    }
#endif

#endif
