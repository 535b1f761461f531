/* The key words of a field that a split reads. See `Service::KeyWords` of snet-abi. */
#include "runtime.h"

/* A field of up to this many bytes is its own key, together with its length and type. */
enum { SHORT_KEY_BYTES = 14 };

static inline word rotated(word value, int bits) { return value << bits | value >> (64 - bits); }

static inline void sip_round(word *v) {
  v[0] += v[1];
  v[1] = rotated(v[1], 13) ^ v[0];
  v[0] = rotated(v[0], 32);
  v[2] += v[3];
  v[3] = rotated(v[3], 16) ^ v[2];
  v[0] += v[3];
  v[3] = rotated(v[3], 21) ^ v[0];
  v[2] += v[1];
  v[1] = rotated(v[1], 17) ^ v[2];
  v[2] = rotated(v[2], 32);
}

static inline void sip_add(word *v, word message) {
  v[3] ^= message;
  sip_round(v);
  v[0] ^= message;
}

static inline word sip_result(word *v) {
  for (int round = 0; round < 3; round++) sip_round(v);
  return v[0] ^ v[1] ^ v[2] ^ v[3];
}

/* Reads up to eight bytes of a field from offset `at`, padded with zeros. Loading the whole word is
 * safe, because heap blocks are whole words. */
static inline word leading_bytes(const c4snet_data_t *field, word at, word bytes) {
  return !bytes ? 0 : AT(const word, field->elements, at) & -1ul >> (64 - 8 * min(bytes, 8));
}

/* A long field is hashed by SipHash-1-3. Cycle counts must be repeatable, so its key is not secret:
 * it is the element type. */
void snet_rt_key_words(const c4snet_data_t *field, word *words) {
  word bytes = field ? bytes_of(field) : 0;
  if (bytes <= SHORT_KEY_BYTES) {
    words[0] = leading_bytes(field, 0, bytes);
    words[1] =
        field ? leading_bytes(field, 8, max(bytes - 8, 0)) | bytes << 48 | (field->type + 1ul) << 56
              : 0;
    return;
  }
  word v[] = {0x736f6d6570736575 ^ field->type, 0x646f72616e646f6d ^ 0xee,
              0x6c7967656e657261 ^ field->type, 0x7465646279746573};
  for (word at = 0; at + 8 <= bytes; at += 8) sip_add(v, AT(const word, field->elements, at));
  sip_add(v, leading_bytes(field, bytes & -8ul, bytes % 8) | bytes << 56);
  v[2] ^= 0xee;
  words[0] = sip_result(v);
  v[1] ^= 0xdd;
  words[1] = sip_result(v) | 0xfful << 56;
}
