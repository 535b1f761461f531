/* A chained hash table with the state of a station's replicas and stages. Its keys are split values
 * and stage numbers. */
#include "runtime.h"

/* An entry's value follows it in memory, and then its key. */
static inline word *value_of(const struct entry *entry) { return (word *)(entry + 1); }

/* The host reads a table only while it is not changing. */
static inline void set_changing(struct table *table, bool is_changing) {
  __asm__ volatile("" : : : "memory");
  table->is_changing = is_changing;
  __asm__ volatile("" : : : "memory");
}

struct key {
  uint32_t *words;
  uint32_t length;
};

/* Declares the key of a record's instance of a station. */
#define KEY(key, station, stages, record)                                                          \
  uint32_t key##_words[(station)->splits + (station)->stars + 1];                                  \
  struct key key = make_key(key##_words, station, stages, record)

static inline struct key make_key(uint32_t *words, const struct station *station,
                                  const uint32_t *stages, const char *record) {
  for (word split = 0; split < station->splits; split++)
    words[split] = AT(const uint32_t, record, station->layout->keys[split]);
  copy_stages(words + station->splits, stages, station->stars);
  return (struct key){words, station->splits + station->stars};
}

/* The multiplier is odd, so different keys of one word have different hashes. It is unrelated to
 * the one that chooses a partition. */
static inline word add_to_hash(word hash, uint32_t value) {
  return (hash + value) * 0xd1342543de82ef95;
}

static inline struct entry **bucket_of(const struct table *table, word hash) {
  return &table->buckets[(unsigned __int128)hash * table->size >> 64];
}

static void grow_table(struct table *table) {
  struct table old = *table;
  table->size = old.size ? 4 * old.size : 4;
  table->buckets = SNetMemAlloc(table->size * sizeof *table->buckets);
  for (word n = 0; n < table->size; n++) table->buckets[n] = NULL;
  for (word n = 0; n < old.size; n++) {
    for (struct entry *entry; (entry = old.buckets[n]);) {
      old.buckets[n] = entry->next;
      struct entry **bucket = bucket_of(table, entry->hash);
      entry->next = *bucket;
      *bucket = entry;
    }
  }
  free(old.buckets);
}

/* Returns the value of a key. A new key gets a value of `value_words` zeros. */
static void *look_up(struct table *table, struct key key, word value_words) {
  word hash = 0;
  for (word n = 0; n < key.length; n++) hash = add_to_hash(hash, key.words[n]);
  if (table->used == table->size) grow_table(table);
  struct entry **bucket = bucket_of(table, hash), *entry;
  for (entry = *bucket; entry; entry = entry->next) {
    if (entry->hash != hash || entry->key_length != key.length) continue;
    word same = 0;
    while (same < key.length && entry->key[same] == key.words[same]) same++;
    if (same == key.length) return value_of(entry);
  }
  entry = SNetMemAlloc(sizeof *entry + value_words * sizeof(word) + key.length * sizeof(uint32_t));
  uint32_t *words = (uint32_t *)(value_of(entry) + value_words);
  *entry = (struct entry){*bucket, hash, key.length, words};
  for (word n = 0; n < value_words; n++) value_of(entry)[n] = 0;
  copy_stages(words, key.words, key.length);
  *bucket = entry;
  table->used++;
  return value_of(entry);
}

static void remove_entry(struct table *table, void *value) {
  struct entry *entry = (struct entry *)value - 1;
  struct entry **link = bucket_of(table, entry->hash);
  while (*link != entry) link = &(*link)->next;
  *link = entry->next;
  table->used--;
  free(entry);
}
