/* Messages to and from the host. The host's wire.rs describes them. */
#include "runtime.h"

/* A field travels as it lies in memory, padded to whole words. */
static inline word wire_bytes(const c4snet_data_t *field) {
  return field ? (word)(extents_of(field) + field->extent_count) - (word)field : 0;
}

/* Copies a record's fields to `to`, unless that is null, and returns their size. Index -1 stands
 * for the record's rest. */
static word pack_fields(char *to, const struct layout *layout, const char *record) {
  word size = 0;
  for (long n = -1; n < (long)layout->field_count; n++) {
    if (n >= 0 && !has_label(record, &layout->fields[n])) continue;
    const c4snet_data_t *field =
        rest_of(AT(const word, record, n < 0 ? 0 : layout->fields[n].offset));
    if (!field) continue;
    if (to) {
      /* The header is built afresh, because other owners may be changing the reference count. */
      AT(c4snet_data_t, to, size) = (c4snet_data_t){.type = field->type,
                                                    .scalar = field->scalar,
                                                    .extent_count = field->extent_count,
                                                    .count = field->count};
      copy_record(to + size + sizeof *field, field->elements, wire_bytes(field) - sizeof *field);
    }
    size += wire_bytes(field);
  }
  return size;
}

static void send_message(enum message kind, const struct station *station, long detail,
                         const struct layout *layout, const char *records, long count) {
  if (kind != MSG_RECORDS && kind != MSG_IDLE) note_fault();
  word stride = layout->stride, size = sizeof(struct header) + count * stride, end = size;
  for (long n = 0; n < count; n++) size += pack_fields(NULL, layout, records + n * stride);
  char *message = SNetMemAlloc(size);
  AT(struct header, message, 0) =
      (struct header){kind, station->number, detail, layout->number, count};
  copy_record(message + sizeof(struct header), records, count * stride);
  for (long n = 0; end < size; n++) end += pack_fields(message + end, layout, records + n * stride);
  mg_send(message, size);
  free(message);
}

static const char *unpack_field(word *slot, const char *from) {
  if (!rest_of(*slot)) return from;
  word size = wire_bytes((const c4snet_data_t *)from);
  char *field = SNetMemAlloc(size);
  copy_record(field, from, size);
  *slot = (word)field | (*slot & BINARY_MODE);
  return from + size;
}

static struct chunk *unpack(const struct header *header, struct station *entry) {
  const struct layout *layout = entry->layout;
  struct chunk *chunk = new_chunk(entry, RECORDS, layout->stride, header->count);
  add_items(chunk, (const char *)(header + 1), header->count);
  const char *from = (const char *)(header + 1) + header->count * layout->stride;
  for (char *record = chunk->items; record < item_of(chunk, chunk->count);
       record += layout->stride) {
    if (rest_of(AT(word, record, 0))) mg_poke(&has_rests, true);
    from = unpack_field(&AT(word, record, 0), from);
    EACH_FIELD(field, layout, record) from = unpack_field(&AT(word, record, field->offset), from);
  }
  measure_bytes(chunk);
  return chunk;
}
