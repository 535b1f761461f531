/* What the compiler says of a network. src/tables.rs writes these structs, word by word. */
#ifndef SNET_NET_H
#define SNET_NET_H

#include <stdbool.h>
#include <stdint.h>

typedef unsigned long word;

/* `Frame` and `Port` of snet-abi. */
struct port {
  char *next, *end;
};
struct frame {
  void *const *emitters;
  uint32_t variants, busy, request, origin;
  char *current, *end;
  struct port *ports;
};

/* A label is there if the word at `mask` has `bit`, or if `bit` is zero. */
struct member {
  word offset, mask, bit;
};

struct layout {
  word number, stride;
  word field_count;
  const struct member *fields;
  /* Offsets, outermost first. */
  const word *keys, *turns;
};

enum kind { QUEUE, BOX, CELL, ZIP, LADDER, ONCE, STAMP, COLLECT, OUTPUT, OBSERVE };

/* `PortPlan` of snet-abi. */
struct way {
  const struct station *target;
  word keep, next;
  /* The source may wait for the target. Such ways lead to later stations, so waits form no cycle. */
  word may_wait;
};

struct station {
  word number, kind;
  const struct layout *layout;
  /* Only the stars that some state depends on are counted. */
  word stars, splits;
  /* Lanes are a power of two. A limit of zero is none. */
  struct gate *gates;
  word lanes, limit;
  void (*run)(struct frame *);
  word way_count;
  const struct way *ways;
  /* The largest stride among the targets. */
  word widest;
  /* The turn that records are counted in on arrival and on leaving: its depth plus one, or zero. */
  word turn_in, turn_out;
  /* Of a stamp, if any record can leave its combinator. */
  const struct station *collector;
  /* Triggers, the fields that a box takes, or all tags of a merging cell. */
  word member_count;
  const struct member *members;
  word variants;
  void *const *emitters;
  word patterns;
  word (*match)(struct frame *, const char *record, word free);
  /* A merging cell has none. */
  void (*join)(struct frame *, char *joined, char *const *parts);
  word (*pass)(struct frame *, const char *record);
};

enum { GATE_BYTES = 256 };

extern const struct net {
  word station_count;
  const struct station *stations;
  const struct layout *common;
} snet_net;

#define AT(type, record, offset) (*(type *)((record) + (offset)))

static inline bool has(const char *record, const struct member *member) {
  return !member->bit || AT(const word, record, member->mask) & member->bit;
}

#endif
