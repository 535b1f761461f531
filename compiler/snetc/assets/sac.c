/* What the adapters of all SaC boxes share. snetc puts sac4c's header before it, and the adapters behind it.

   SaC counts references in an array's descriptor, without atomic operations. So threads share only elements, and each
   call has descriptors of its own. SaC writes to an array only if its count is 1, and so a call keeps one further
   reference for as long as a record shares the elements. */
#include <C4SNet.h>
#include <limits.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SNET_SAC_ADAPTER
#include "snet_sac.h"

/* From runtime/ffi/src/sac and hosted.rs. */
void snet_rt_sac_redirect(void);
void snet_rt_sac_call(void (*body)(void *context), void *context);
void *snet_rt_sac_context(void);
void *snet_rt_sac_adopt(c4snet_data_t *field);
_Bool snet_rt_sac_is_shared(c4snet_data_t *field);
c4snet_data_t *snet_rt_sac_field(const void *elements, c4snet_type_t type, unsigned char meaning, size_t rank,
                                 const size_t *extents);
void snet_rt_host_emits(void *hnd, int variant, const uint64_t *words);

enum { MOST_DIMENSIONS = 32 };

/* `Meaning` in runtime/data/src/field/trailer.rs: whether a field's chars are binary data, text or numbers. */
enum { PLAIN = 0, TEXT = 0x40, NUMBERS = 0x80 };

extern const int snet_sac_bool_bytes;

/* snetc defines ELEMENT_TYPES(X), which applies X to each element type: to its name in SaC, its name in SaC's C
   interface, and the type of the field that holds it. */

/* SACARGisInt and the like return SaC's bool, whose size varies. Its lowest byte is enough. */
#define DECLARE(name, Name, field) \
    unsigned char SACARGis##Name(SACarg *array); \
    static SACarg *from_##name(void *elements, int rank, int *extents) \
    { \
        return SACARGconvertFrom##Name##PointerVect(elements, rank, extents); \
    }
ELEMENT_TYPES(DECLARE)
void SACARGfree(SACarg *array);

#define NUMBER(name, Name, field) TYPE_##name,
/* An external type is a pointer to an object of C, and has no elements. */
enum { ELEMENT_TYPES(NUMBER) TYPE_COUNT, EXTERNAL = TYPE_COUNT };

#define DESCRIBE(name, Name, field) {field, SACARGis##Name, from_##name},
static const struct element_type {
    c4snet_type_t field;
    unsigned char (*is_of)(SACarg *array);
    SACarg *(*make)(void *elements, int rank, int *extents);
} element_types[] = {ELEMENT_TYPES(DESCRIBE)};

static const char *const field_types[] = {"unsigned char", "char", "unsigned short", "short", "unsigned int", "int",
                                          "unsigned long", "long", "float", "double", "long double", "pointer"};

struct label {
    const char *spelling;
    enum { FIELD, INT_TAG, LONG_TAG, DOUBLE_TAG } kind;
    /* For an input: a bit for each element type that the function takes, and their names. */
    unsigned types;
    const char *type_names;
    /* If it takes a user-defined type: sac4c's number for that, and for the type of its elements or -1 if it is external. */
    int user_type, user_elements;
};

struct labels {
    int count;
    const struct label *at;
};

struct box {
    /* Calls sac4c's wrapper with the handle and the arguments. */
    void (*wrapper)(SACarg **handle, SACarg **arguments);
    struct labels input;
    int variants;
    const struct labels *outputs;
};

/* A reference that keeps SaC from writing to the elements of a field that it has emitted. One without a field keeps
   it from freeing an external object. */
struct hold {
    SACarg *array;
    c4snet_data_t *field;
};

struct call {
    const struct box *box;
    void *hnd;
    /* The address of each field, and the bits of each tag. */
    const uint64_t *words;
    struct hold *holds;
    size_t hold_count, hold_room;
    /* The results of wrap() that SaC has not dropped. They are few, so a linear search is enough. */
    SACarg **wrapped;
    size_t wrapped_count, wrapped_room;
    jmp_buf on_error;
};

static inline uint64_t bits_of(double value)
{
    return (union { double value; uint64_t bits; }){value}.bits;
}

static void *checked(void *block)
{
    if (!block) {
        fputs("error: out of memory\n", stderr);
        abort();
    }
    return block;
}

/* The layout of a SACarg, which prepare() verifies. The adapters need it because sacinterface.h gives elements only as a
   copy, and makes no array of a user-defined type. */
struct __attribute__((may_alias)) members {
    void *descriptor, *elements;
    int type;
};

static struct members *members(SACarg *array)
{
    return (struct members *)array;
}

static int type_of(SACarg *array)
{
    int type = 0;
    while (type < TYPE_COUNT && !element_types[type].is_of(array)) type++;
    return type;
}

/* Records may still point to an external object, so that is never freed. */
static void release(SACarg *array)
{
    if (type_of(array) == EXTERNAL) members(array)->elements = NULL;
    SACARGfree(array);
}

__attribute__((constructor)) static void prepare(void)
{
    int *element = checked(malloc(sizeof *element));
    SACarg *array = SACARGconvertFromIntPointerVect(element, 0, NULL);
    if (members(array)->elements != element || members(array)->type != SACARGgetBasetype(array)) {
        fputs("error: the arrays of this sac2c's runtime have a layout that snetc does not know\n", stderr);
        abort();
    }
    SACARGfree(array);
    snet_rt_sac_redirect();
}

/* sac4c's code refers to these two, which SaC's runtime lacks. Only conversions that we do not use would call them. */
void *SACARGcopyDataInternal(void)
{
    abort();
}

void SACARGfreeDataInternal(void)
{
    abort();
}

void *snet_sac_copy_handle(void *handle)
{
    return handle;
}

void snet_sac_free_handle(void *handle)
{
    (void)handle;
}

/* Releases the holds on fields that no record has any more, so that a long call does not keep all its outputs. */
static void sweep(struct call *call)
{
    size_t kept = 0;
    for (size_t n = 0; n < call->hold_count; n++) {
        if (!call->holds[n].field || snet_rt_sac_is_shared(call->holds[n].field)) call->holds[kept++] = call->holds[n];
        else SACARGfree(call->holds[n].array);
    }
    call->hold_count = kept;
}

static void hold(struct call *call, SACarg *array, c4snet_data_t *field)
{
    /* A long list is swept only when it is full, which keeps the work linear. */
    int is_full = call->hold_count == call->hold_room;
    if (is_full || call->hold_count < 32) sweep(call);
    if (is_full && 2 * call->hold_count >= call->hold_room) {
        call->hold_room = 2 * call->hold_room + 8;
        call->holds = checked(realloc(call->holds, call->hold_room * sizeof *call->holds));
    }
    call->holds[call->hold_count++] = (struct hold){SACARGnewReference(array), field};
}

static SACarg **find_wrapped(struct call *call, void *object)
{
    for (size_t n = 0; n < call->wrapped_count; n++)
        if (call->wrapped[n] == object) return &call->wrapped[n];
    return NULL;
}

static void note_wrapped(SACarg *array)
{
    struct call *call = snet_rt_sac_context();
    if (call->wrapped_count == call->wrapped_room) {
        call->wrapped_room = 2 * call->wrapped_room + 8;
        call->wrapped = checked(realloc(call->wrapped, call->wrapped_room * sizeof *call->wrapped));
    }
    call->wrapped[call->wrapped_count++] = array;
}

/* The modules call these for wrap(). That of a user-defined type, such as wrapcomplex(), also gets a number for the type
   from the user. It gives an array of the elements' own type, whatever the number is. */
#define DEFINE_WRAP(name, Name, field) \
    void SACARGwrap##Name(SACarg **result, void *result_descriptor, void *elements, void *descriptor); \
    void snet_sac_wrap##Name(SACarg **result, void *result_descriptor, void *elements, void *descriptor) \
    { \
        SACARGwrap##Name(result, result_descriptor, elements, descriptor); \
        note_wrapped(*result); \
    } \
    void snet_sac_wrapUdt##Name(SACarg **result, void *result_descriptor, int number, void *elements, void *descriptor) \
    { \
        (void)number; \
        snet_sac_wrap##Name(result, result_descriptor, elements, descriptor); \
    }
ELEMENT_TYPES(DEFINE_WRAP)

/* Likewise, every external object gets the number of the handle's type. */
void snet_sac_wrapUdt(SACarg **result, void *result_descriptor, int number, void *object, void *descriptor)
{
    snet_sac_wrapUdtInt(result, result_descriptor, number, object, descriptor);
    members(*result)->type = SACTYPE_SNet_SNet;
}

int snet_sac_drop(void *object)
{
    struct call *call = snet_rt_sac_context();
    SACarg **place = call ? find_wrapped(call, object) : NULL;
    if (!place) return 0;
    *place = call->wrapped[--call->wrapped_count];
    release(object);
    return 1;
}

/* The modules call this for SACARGfree(). */
void snet_sac_free_argument(SACarg *array)
{
    if (!snet_sac_drop(array)) SACARGfree(array);
}

static int takes(const struct label *label, int type)
{
    if (!label->user_type) return label->types >> type & 1;
    SACarg *probe = element_types[type].make(NULL, 0, NULL);
    int number = SACARGgetBasetype(probe);
    SACARGfree(probe);
    return number == label->user_elements;
}

/* The type as which the function takes a field, or else -1 after a fault. */
static int input_type(void *hnd, const struct label *label, c4snet_data_t *field)
{
    int type = 0;
    if (!field) return C4SNetFail(hnd, "the field `%s` is NULL, which is no SaC array", label->spelling), -1;
    if (label->user_elements < 0 && C4SNetGetType(field) == CTYPE_pointer && !C4SNetRank(field)) return EXTERNAL;
    while (type < TYPE_COUNT && !(element_types[type].field == C4SNetGetType(field) && takes(label, type))) type++;
    if (type == TYPE_COUNT) {
        C4SNetFail(hnd, "the field `%s` has elements of type %s, but the SaC function takes %s", label->spelling,
                   field_types[C4SNetGetType(field)], label->type_names);
        return -1;
    }
    size_t count = C4SNetArraySize(field), longest = count;
    for (size_t axis = 0; !count && axis < C4SNetRank(field); axis++) longest |= C4SNetExtent(field, axis);
    if (longest > INT_MAX)
        return C4SNetFail(hnd, "the field `%s` is beyond SaC's limit of %d elements", label->spelling, INT_MAX), -1;
    const unsigned char *bytes = C4SNetGetData(field);
    for (size_t n = 0; type == TYPE_bool && n < count; n++)
        if (bytes[n] > 1) return C4SNetFail(hnd, "the field `%s` holds %d, which is no bool", label->spelling, bytes[n]), -1;
    return type;
}

static int has_wide_elements(int type)
{
    return type == TYPE_bool && snet_sac_bool_bytes != 1;
}

/* Takes the reference to the field. If that is not the only one, `shared` gets a second reference to the array. */
static SACarg *to_array(c4snet_data_t *field, int type, SACarg **shared)
{
    if (type == EXTERNAL) {
        SACarg *object = SACARGconvertFromVoidPointer(SACTYPE_SNet_SNet, *(void **)C4SNetGetData(field));
        C4SNetFree(field);
        *shared = SACARGnewReference(object);
        return object;
    }
    int rank = C4SNetRank(field), extents[MOST_DIMENSIONS];
    for (int axis = 0; axis < rank; axis++) extents[axis] = C4SNetExtent(field, axis);
    if (has_wide_elements(type)) {
        size_t count = C4SNetArraySize(field);
        int *wide = checked(malloc(count * sizeof *wide + 1));
        for (size_t n = 0; n < count; n++) wide[n] = ((unsigned char *)C4SNetGetData(field))[n];
        C4SNetFree(field);
        return from_bool(wide, rank, extents);
    }
    int is_shared = snet_rt_sac_is_shared(field);
    SACarg *array = element_types[type].make(snet_rt_sac_adopt(field), rank, extents);
    if (is_shared) *shared = SACARGnewReference(array);
    return array;
}

static c4snet_data_t *to_field(struct call *call, SACarg *array)
{
    void *elements = members(array)->elements;
    int type = type_of(array);
    if (type == EXTERNAL) return hold(call, array, NULL), C4SNetCreate(CTYPE_pointer, 1, &elements);
    size_t rank = SACARGgetDim(array), extents[MOST_DIMENSIONS];
    for (size_t axis = 0; axis < rank; axis++) extents[axis] = SACARGgetShape(array, axis);
    if (has_wide_elements(type)) {
        unsigned char *narrow;
        c4snet_data_t *field = C4SNetAllocShaped(CTYPE_uchar, rank, extents, (void **)&narrow);
        for (size_t n = 0; n < C4SNetArraySize(field); n++) narrow[n] = ((int *)elements)[n];
        return field;
    }
    unsigned char meaning = type == TYPE_byte ? NUMBERS : type == TYPE_char && rank <= 1 ? TEXT : PLAIN;
    c4snet_data_t *field = snet_rt_sac_field(elements, element_types[type].field, meaning, rank, extents);
    if (C4SNetGetData(field) == elements) hold(call, array, field);
    return field;
}

/* Converts a value for a label. A tag takes a wrapped scalar too, since SaC passes one of unknown shape as an array. */
static struct snet_sac_value value_for(struct call *call, const struct label *label, struct snet_sac_value value)
{
    if (value.kind != SNET_SAC_ARRAY) return value;
    if (!find_wrapped(call, value.as.array)) return (struct snet_sac_value){SNET_SAC_OTHER, {0}};
    int type = type_of(value.as.array);
    if (label->kind == FIELD || type == EXTERNAL || SACARGgetDim(value.as.array)) return value;
    void *scalar = members(value.as.array)->elements;
    switch (type) {
    case TYPE_int: return (struct snet_sac_value){SNET_SAC_INTEGER, {.integer = *(int *)scalar}};
    case TYPE_long: return (struct snet_sac_value){SNET_SAC_INTEGER, {.integer = *(long *)scalar}};
    case TYPE_double: return (struct snet_sac_value){SNET_SAC_FLOATING, {.floating = *(double *)scalar}};
    default: return value;
    }
}

/* Returns NULL if the value suits the label, and otherwise what the label needs, for a message. */
static const char *misfit(const struct label *label, struct snet_sac_value value)
{
    if (value.kind == SNET_SAC_OTHER) return label->kind == FIELD ? "wrap(array)" : "a number, or wrap(scalar) if its shape is not known,";
    switch (label->kind) {
    case FIELD:
        if (value.kind != SNET_SAC_ARRAY) return "wrap(array)";
        if (type_of(value.as.array) == EXTERNAL) return NULL;
        for (int axis = 0; axis < SACARGgetDim(value.as.array); axis++)
            if (SACARGgetShape(value.as.array, axis) < 0) return "an array without a negative extent";
        return SACARGgetDim(value.as.array) > MOST_DIMENSIONS ? "an array of at most 32 dimensions" : NULL;
    case INT_TAG:
        return value.kind == SNET_SAC_INTEGER && value.as.integer == (int)value.as.integer ? NULL : "an int";
    case LONG_TAG:
        return value.kind == SNET_SAC_INTEGER ? NULL : "a long";
    default:
        return value.kind == SNET_SAC_INTEGER || value.kind == SNET_SAC_FLOATING ? NULL : "a double";
    }
}

void snet_sac_emit(void *handle, int count, const struct snet_sac_value *variant_and_values)
{
    struct call *call = handle;
    const struct snet_sac_value *values = variant_and_values + 1;
    int variant = variant_and_values->as.integer;
    if (variant < 1 || variant > call->box->variants) {
        C4SNetFail(call->hnd, "SNet::out names variant %d, but the box has %d", variant, call->box->variants);
        return;
    }
    struct labels labels = call->box->outputs[variant - 1];
    if (count - 1 != labels.count) {
        C4SNetFail(call->hnd, "variant %d needs %d values, but SNet::out gives %d", variant, labels.count, count - 1);
        return;
    }
    for (int n = 0; n < labels.count; n++) {
        const char *wanted = misfit(&labels.at[n], value_for(call, &labels.at[n], values[n]));
        if (wanted) {
            C4SNetFail(call->hnd, "SNet::out needs %s for `%s` of variant %d", wanted, labels.at[n].spelling, variant);
            return;
        }
    }
    uint64_t words[count];
    for (int n = 0; n < labels.count; n++) {
        struct snet_sac_value value = value_for(call, &labels.at[n], values[n]);
        if (labels.at[n].kind == FIELD) words[n] = (uintptr_t)to_field(call, value.as.array);
        else if (labels.at[n].kind != DOUBLE_TAG) words[n] = value.as.integer;
        else words[n] = bits_of(value.kind == SNET_SAC_FLOATING ? value.as.floating : value.as.integer);
    }
    snet_rt_host_emits(call->hnd, variant, words);
}

/* SaC's runtime would end the process at an error. These take the place of its functions, and make it a fault. */

struct message {
    char text[1024];
    size_t length;
};

/* SaC starts a message's further lines with stars or with `@`. Here they all go on one. */
static void append(struct message *message, const char *format, va_list values)
{
    char part[sizeof message->text], *rest;
    vsnprintf(part, sizeof part, format, values);
    for (char *word = strtok_r(part, " \n@", &rest); word; word = strtok_r(NULL, " \n@", &rest)) {
        size_t room = sizeof message->text - message->length;
        if (strcmp(word, "***") && strlen(word) + 2 <= room)
            message->length += sprintf(message->text + message->length, message->length ? " %s" : "%s", word);
    }
}

_Noreturn static void raise_error(const char *file, int line, const struct message *message)
{
    struct call *call = snet_rt_sac_context();
    if (!call) {
        fprintf(stderr, "error: SaC's runtime: %s\n", message->text);
        exit(1);
    }
    if (file) C4SNetFail(call->hnd, "%s:%d: %s", file, line, message->text);
    else C4SNetFail(call->hnd, "%s", message->text);
    longjmp(call->on_error, 1);
}

void SAC_RuntimeErrorLoc(const char *file, int line, int column, const char *format, ...)
{
    struct message message = {"", 0};
    va_list values;
    (void)column;
    va_start(values, format);
    append(&message, format, values);
    va_end(values);
    raise_error(file, line, &message);
}

void SAC_RuntimeError(const char *format, ...)
{
    struct message message = {"", 0};
    va_list values;
    va_start(values, format);
    append(&message, format, values);
    va_end(values);
    raise_error(NULL, 0, &message);
}

/* Each of `count` formats is followed by its values. On x86-64, vsnprintf moves the caller's list past them. */
void SAC_RuntimeError_Mult(int count, ...)
{
    struct message message = {"", 0};
    va_list values;
    va_start(values, count);
    while (count-- > 0) append(&message, va_arg(values, const char *), values);
    va_end(values);
    raise_error(NULL, 0, &message);
}

static void call_wrapper(struct call *call, SACarg **arguments)
{
    SACarg *handle = SACARGconvertFromVoidPointer(SACTYPE_SNet_SNet, call);
    if (setjmp(call->on_error)) return;
    call->box->wrapper(&handle, arguments);
    SACARGconvertToVoidPointer(SACTYPE_SNet_SNet, handle);
}

static void convert_and_call(void *context)
{
    struct call *call = context;
    struct labels input = call->box->input;
    int types[input.count + 1], is_fit = 1;
    for (int n = 0; is_fit && n < input.count; n++)
        if (input.at[n].kind == FIELD)
            is_fit = (types[n] = input_type(call->hnd, &input.at[n], (c4snet_data_t *)call->words[n])) >= 0;
    if (!is_fit) {
        for (int n = 0; n < input.count; n++)
            if (input.at[n].kind == FIELD) C4SNetFree((c4snet_data_t *)call->words[n]);
        return;
    }

    SACarg *arguments[input.count + 1], *shared[input.count + 1];
    for (int n = 0; n < input.count; n++) {
        uint64_t word = call->words[n];
        shared[n] = NULL;
        switch (input.at[n].kind) {
        case FIELD:
            arguments[n] = to_array((c4snet_data_t *)word, types[n], &shared[n]);
            if (input.at[n].user_type) members(arguments[n])->type = input.at[n].user_type;
            break;
        case INT_TAG: arguments[n] = SACARGconvertFromIntScalar(word); break;
        case LONG_TAG: arguments[n] = SACARGconvertFromLongScalar(word); break;
        default: arguments[n] = SACARGconvertFromDoubleScalar((union { uint64_t bits; double value; }){word}.value);
        }
    }
    call_wrapper(call, arguments);
    for (int n = 0; n < input.count; n++)
        if (shared[n]) release(shared[n]);
    for (size_t n = 0; n < call->hold_count; n++) release(call->holds[n].array);
    for (size_t n = 0; n < call->wrapped_count; n++) release(call->wrapped[n]);
    free(call->holds);
    free(call->wrapped);
}

static void *run(const struct box *box, void *hnd, const uint64_t *words)
{
    struct call call = {.box = box, .hnd = hnd, .words = words};
    snet_rt_sac_call(convert_and_call, &call);
    return hnd;
}
