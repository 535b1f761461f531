/* picolibc's locks, which guard files, the environment and the exit handlers.
 *
 * An exclusive place cannot be held across the calls that a lock's owner makes, so a lock is a flag
 * that is tested and set there. Every lock is recursive.
 */
#include <stdlib.h>
#include <sys/lock.h>

#include "mg_internal.h"

enum { FIRST_BACKOFF = 256, LAST_BACKOFF = 1 << 16 };

struct __lock {
  long taken;
  /* Only the lock's owner uses these two. */
  long depth;
  struct __lock *next_owned;
};

struct __lock __lock___libc_recursive_mutex;

static __thread struct __lock *owned;

MG_SECTION(mg_lock_exchange, lock, taken) {
  long was = ((struct __lock *)lock)->taken;
  ((struct __lock *)lock)->taken = taken;
  return was;
}

/* The link in the caller's list that points to the lock, or else the null one at its end. */
static struct __lock **link_to(_LOCK_T lock) {
  struct __lock **link = &owned;
  while (*link && *link != lock) link = &(*link)->next_owned;
  return link;
}

void __retarget_lock_init(_LOCK_T *lock) {
  *lock = calloc(1, sizeof **lock);
  if (!*lock) abort();
}

void __retarget_lock_close(_LOCK_T lock) { free(lock); }

int __retarget_lock_try_acquire(_LOCK_T lock) {
  struct __lock **link = link_to(lock);
  if (!*link) {
    if (MG_SERVE(mg_lock_exchange, lock, 1)) return 0;
    lock->next_owned = NULL;
    *link = lock;
  }
  lock->depth++;
  return 1;
}

void __retarget_lock_acquire(_LOCK_T lock) {
  for (long pause = FIRST_BACKOFF; !__retarget_lock_try_acquire(lock);) {
    mg_idle(pause);
    if (pause < LAST_BACKOFF) pause *= 2;
  }
}

void __retarget_lock_release(_LOCK_T lock) {
  struct __lock **link = link_to(lock);
  if (!*link || --lock->depth) return;
  *link = lock->next_owned;
  MG_SERVE(mg_lock_exchange, lock, 0);
}

#define SAME_AS(name) __attribute__((alias("__retarget_lock_" #name)))
void __retarget_lock_init_recursive(_LOCK_T *lock) SAME_AS(init);
void __retarget_lock_close_recursive(_LOCK_T lock) SAME_AS(close);
int __retarget_lock_try_acquire_recursive(_LOCK_T lock) SAME_AS(try_acquire);
void __retarget_lock_acquire_recursive(_LOCK_T lock) SAME_AS(acquire);
void __retarget_lock_release_recursive(_LOCK_T lock) SAME_AS(release);
