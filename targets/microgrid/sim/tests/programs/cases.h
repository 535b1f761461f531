/* A main that runs the case named by the host's first message, on the parameters program.a and
 * program.b, and prints what it returns. */
#include <microgrid.h>
#include <stdio.h>
#include <string.h>

static struct test_case {
  const char *name;
  long (*run)(long, long);
  struct test_case *next;
} *cases;

#define CASE(name)                                                                                 \
  static long name(long, long);                                                                    \
  __attribute__((constructor)) static void add_##name(void) {                                      \
    static struct test_case self = {#name, name, NULL};                                            \
    self.next = cases;                                                                             \
    cases = &self;                                                                                 \
  }                                                                                                \
  static long name(long a __attribute__((unused)), long b __attribute__((unused)))

int main(void) {
  char name[64] = "";
  mg_receive(name, sizeof name - 1);
  while (strcmp(cases->name, name)) cases = cases->next;
  printf("%ld\n", cases->run(mg_parameter("program.a"), mg_parameter("program.b")));
  return 0;
}

/* Runs threads 0 to count - 1 with two globals, and returns how many cycles that took. */
static inline long run_family(mg_place place, mg_thread *code, long count, long block, long global0,
                              long global1) {
  long start = mg_cycles();
  mg_family f = mg_allocate(place, MG_SUSPEND);
  mg_set_limit(f, count);
  mg_set_block(f, block);
  mg_put_global(f, 0, global0);
  mg_put_global(f, 1, global1);
  f = mg_create(f, code);
  mg_sync(f);
  mg_detach(f);
  return mg_cycles() - start;
}

static inline void nothing(long index) { (void)index; }
