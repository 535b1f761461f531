/* The join of a merging synchrocell: every label of any record, and the latest arrival wins. */
#include "runtime.h"

/* A record's rest is a sequence of these, sorted by their bytes from `kind` on. The host's rest.rs
 * writes and reads it. */
struct label {
  uint32_t bytes, tag_type;
  word tag;
  uint16_t kind, name_length;
  char name[];
};

static int compare_labels(const struct label *a, const struct label *b) {
  word head = offsetof(struct label, name) - offsetof(struct label, kind);
  return memcmp(&a->kind, &b->kind, head + min(a->name_length, b->name_length));
}

/* Returns the union of two rests, and consumes both references. For a label in both, the newer
 * value wins. */
static c4snet_data_t *merge_rests(c4snet_data_t *newer, c4snet_data_t *older) {
  if (!newer) return older;
  if (!older || older == newer) {
    C4SNetFree(older);
    return newer;
  }
  c4snet_data_t *both = C4SNetAlloc(newer->type, newer->count + older->count, NULL);
  const char *a = newer->elements, *a_end = a + newer->count;
  const char *b = older->elements, *b_end = b + older->count;
  for (both->count = 0; a < a_end || b < b_end;) {
    const struct label *new = (const struct label *)a, *old = (const struct label *)b;
    int order = b == b_end ? -1 : a == a_end ? 1 : compare_labels(new, old);
    const struct label *first = order > 0 ? old : new;
    copy_record(both->elements + both->count, (const char *)first, first->bytes);
    both->count += first->bytes;
    if (order <= 0) a += new->bytes;
    if (order >= 0) b += old->bytes;
  }
  C4SNetFree(newer);
  C4SNetFree(older);
  return both;
}

/* Marks a label as present, and returns whether it was absent. */
static inline bool add_label(char *record, const struct member *member) {
  if (has_label(record, member)) return false;
  AT(word, record, member->mask) |= member->bit;
  return true;
}

/* Consumes `older`, and gives `record` its mode and the labels that `record` lacks. */
static void merge_older(const struct station *station, char *record, const char *older) {
  word rest = AT(const word, older, 0);
  AT(word, record, 0) =
      (word)merge_rests(rest_of(AT(word, record, 0)), rest_of(rest)) | (rest & BINARY_MODE);
  EACH_FIELD(field, station->layout, older) {
    c4snet_data_t *value = AT(c4snet_data_t *, older, field->offset);
    if (add_label(record, field)) AT(c4snet_data_t *, record, field->offset) = value;
    else C4SNetFree(value);
  }
  for (const struct member *tag = station->members; tag < station->members + station->member_count;
       tag++) {
    if (!has_label(older, tag) || !add_label(record, tag)) continue;
    if (tag->bytes == sizeof(word))
      AT(word, record, tag->offset) = AT(const word, older, tag->offset);
    else AT(int32_t, record, tag->offset) = AT(const int32_t, older, tag->offset);
  }
}
