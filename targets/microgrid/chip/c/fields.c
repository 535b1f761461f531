/* Fields: the functions of C4SNet.h and memfun.h.
 *
 * The chip has no atomics, so a shared field's reference count is changed at an exclusive place. A
 * field that was never shared has one owner, who frees it directly.
 */
#include <stdio.h>

#include "runtime.h"

/* A PINNED field is a parameter. It lasts as long as the program, so its references are not
 * counted. */
enum { UNSHARED, COUNTED, PINNED };

struct cdata {
  /* The number of references minus one. */
  uint32_t others;
  uint8_t type;
  bool scalar;
  uint8_t sharing;
  /* An array of two or more dimensions has their extents in the words behind its elements. */
  uint8_t extent_count;
  word count;
  _Alignas(16) char elements[];
};

_Static_assert(offsetof(struct cdata, elements) == 16, "C4SNet.h says so");

static const uint8_t ELEMENT_BYTES[] = {1, 1, 2, 2, 4, 4, 8, 8, 4, 8, 16, 8};

static inline word bytes_of(const c4snet_data_t *field) {
  return field->count * ELEMENT_BYTES[field->type];
}

static inline word *extents_of(const c4snet_data_t *field) {
  return (word *)(field->elements + ((bytes_of(field) + 7) & -8ul));
}

__attribute__((noreturn, cold)) static void fatal(const char *why) {
  fputs(why, stderr);
  abort();
}

void *SNetMemAlloc(size_t size) {
  void *block = malloc(size);
  if (!block) fatal("error: the chip is out of memory\n");
  return block;
}

void SNetMemFree(void *block) { free(block); }

/* Counts the bytes that the current run allocates. Beyond RUN_BYTES its outbox is marked as full,
 * so that the next output makes the run shed. */
static inline void note_allocation(long bytes) {
  struct run *run = current_run;
  if (run && UNLIKELY((run->allocated += bytes) - (long)mg_peek(&run->accounted) > RUN_BYTES))
    run->frame.outbox_end = NULL;
}

__attribute__((always_inline)) static inline c4snet_data_t *
allocate_field(c4snet_type_t type, size_t size, word extent_count, void **data) {
  if (type >= sizeof ELEMENT_BYTES) fatal("error: a field's type is not a c4snet_type_t\n");
  if (size >> 40) fatal("error: a field is too large\n");
  word bytes = sizeof(c4snet_data_t) + size * ELEMENT_BYTES[type];
  if (extent_count) bytes = ((bytes + 7) & -8ul) + extent_count * sizeof(word);
  note_allocation(bytes);
  c4snet_data_t *field = SNetMemAlloc(bytes);
  *field = (c4snet_data_t){
      .type = type, .scalar = size == 1, .extent_count = extent_count, .count = size};
  if (data) *data = field->elements;
  return field;
}

c4snet_data_t *C4SNetAlloc(c4snet_type_t type, size_t size, void **data) {
  return allocate_field(type, size, 0, data);
}

c4snet_data_t *C4SNetAllocShaped(c4snet_type_t type, size_t rank, const size_t *extents,
                                 void **data) {
  if (rank > 32) fatal("error: a field has at most 32 dimensions\n");
  size_t size = 1;
  for (size_t axis = 0; axis < rank; axis++)
    if (__builtin_mul_overflow(size, extents[axis], &size)) fatal("error: a field is too large\n");
  c4snet_data_t *field = allocate_field(type, size, rank > 1 ? rank : 0, data);
  field->scalar = rank == 0;
  for (word axis = 0; axis < field->extent_count; axis++) extents_of(field)[axis] = extents[axis];
  return field;
}

size_t C4SNetRank(c4snet_data_t *field) { return field->extent_count ?: !field->scalar; }

size_t C4SNetExtent(c4snet_data_t *field, size_t axis) {
  return axis < field->extent_count ? extents_of(field)[axis] : axis ? 1 : field->count;
}

c4snet_data_t *C4SNetCreate(c4snet_type_t type, size_t size, const void *data) {
  c4snet_data_t *field = C4SNetAlloc(type, size, NULL);
  memcpy(field->elements, data, bytes_of(field));
  return field;
}

c4snet_data_t *C4SNetString(const char *text, size_t length) {
  c4snet_data_t *field = C4SNetAlloc(CTYPE_char, length, NULL);
  if (length) memcpy(field->elements, text, length);
  field->scalar = false;
  return field;
}

c4snet_data_t *snet_rt_new_string(const char *text, word length) {
  return C4SNetString(text, length);
}

word snet_rt_is_string(const c4snet_data_t *field, const char *text, word length) {
  return field && field->type <= CTYPE_char && field->count == length &&
         !memcmp(field->elements, text, length);
}

/* Returns zero if a field fits its declared type, and otherwise the code of its type. A code is one
 * more than the c4snet_type_t, plus 16 for an array. */
word snet_rt_misfit(const c4snet_data_t *field, word declared) {
  if (!field || (field->type == (declared - 1) % 16 && (declared > 16 || field->count == 1)))
    return 0;
  return 1 + field->type + 16 * !field->scalar;
}

MG_SECTION(count_field, address, change) {
  c4snet_data_t *field = (c4snet_data_t *)address;
  if (change < 0 && !field->others) free(field);
  else field->others += change;
  return 0;
}

/* The core whose exclusive place guards a field's count. It is not the scheduler's, unless the chip
 * has one core. */
static inline long place_of(const c4snet_data_t *field) {
  return chip.cores > 1 ? 1 + (word)field / 64 % (chip.cores - 1) : 0;
}

static void retain(c4snet_data_t *field, long references) {
  if (!field || field->sharing == PINNED) return;
  if (field->sharing == UNSHARED) field->sharing = COUNTED;
  mg_exclusive_detached(place_of(field), count_field, (long)field, references);
}

c4snet_data_t *C4SNetShallowCopy(c4snet_data_t *field) {
  retain(field, 1);
  return field;
}

void C4SNetFree(c4snet_data_t *field) {
  if (!field || field->sharing == UNSHARED) free(field);
  else if (field->sharing == COUNTED)
    mg_exclusive_detached(place_of(field), count_field, (long)field, -1);
}

c4snet_data_t *C4SNetDeepCopy(c4snet_data_t *field) {
  if (!field) return NULL;
  c4snet_data_t *copy = allocate_field(field->type, field->count, field->extent_count, NULL);
  memcpy(copy->elements, field->elements, bytes_of(field));
  for (word axis = 0; axis < field->extent_count; axis++)
    extents_of(copy)[axis] = extents_of(field)[axis];
  copy->scalar = field->scalar;
  return copy;
}

void *C4SNetGetData(c4snet_data_t *field) { return field ? field->elements : NULL; }
c4snet_type_t C4SNetGetType(c4snet_data_t *field) { return field->type; }
int C4SNetSizeof(c4snet_data_t *field) { return ELEMENT_BYTES[field->type]; }
size_t C4SNetArraySize(c4snet_data_t *field) { return field->count; }

char *C4SNetGetString(c4snet_data_t *field) {
  if (!field || field->type > CTYPE_char) return NULL;
  char *text = memcpy(SNetMemAlloc(field->count + 1), field->elements, field->count);
  text[field->count] = 0;
  return text;
}

void C4SNetInit(int id, snet_distrib_t distribution) { (void)id, (void)distribution; }

/* A record's *rest* holds the labels that the program cannot see, as one field of bytes. The
 * record's first word has its address and the BINARY_MODE flag. */
static inline c4snet_data_t *rest_of(word rest) { return (c4snet_data_t *)(rest & ~BINARY_MODE); }

void snet_rt_retain_rest(word rest) { C4SNetShallowCopy(rest_of(rest)); }
void snet_rt_release_rest(word rest) { C4SNetFree(rest_of(rest)); }

#define EACH_FIELD(field, layout, record)                                                          \
  for (const struct member *field = (layout)->fields;                                              \
       field < (layout)->fields + (layout)->field_count; field++)                                  \
    if (has_label(record, field))

static void retain_record(const struct layout *layout, const char *record) {
  snet_rt_retain_rest(AT(const word, record, 0));
  EACH_FIELD(field, layout, record) C4SNetShallowCopy(AT(c4snet_data_t *, record, field->offset));
}

static void release_record(const struct layout *layout, const char *record) {
  snet_rt_release_rest(AT(const word, record, 0));
  EACH_FIELD(field, layout, record) C4SNetFree(AT(c4snet_data_t *, record, field->offset));
}

/* Turns a record's one reference to each field that a box's outputs inherit into `references`
 * references, which may be zero. Index -1 stands for the record's rest. */
static inline void share_inherited(const struct station *box, const char *record, long references) {
  for (long n = -1; references != 1 && n < (long)box->inherited_count; n++) {
    if (n >= 0 && !has_label(record, &box->inherited[n])) continue;
    c4snet_data_t *field = rest_of(AT(const word, record, n < 0 ? 0 : box->inherited[n].offset));
    if (field && references) retain(field, references - 1);
    else if (field) C4SNetFree(field);
  }
}

/* Polled: whether any input record has had a rest. */
static word has_rests;

static inline long field_size(const c4snet_data_t *field) {
  return field ? sizeof *field + bytes_of(field) : 0;
}

static inline long field_bytes(const struct layout *layout, const char *record) {
  long bytes = field_size(rest_of(AT(const word, record, 0)));
  EACH_FIELD(field, layout, record) bytes += field_size(AT(c4snet_data_t *, record, field->offset));
  return bytes;
}

void snet_rt_retain_record(struct frame *frame, const char *record) {
  (void)frame;
  retain_record(snet_net.common, record);
}

void snet_rt_release_record(struct frame *frame, const char *record) {
  (void)frame;
  release_record(snet_net.common, record);
}

void snet_rt_copy(char *to, const char *from, word bytes) { copy_record(to, from, bytes); }
