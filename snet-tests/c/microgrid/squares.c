/* A program without a network. It reads a count, and adds up so many squares, each from its own thread. */
#include <microgrid.h>
#include <stdio.h>
#include <stdlib.h>

static void square(long index) { ((long *)mg_global(0))[index] = index * index; }

int main(void) {
  long count, sum = 0, block = mg_parameter("program.block"), *squares;
  if (scanf("%ld", &count) != 1 || !(squares = calloc(count, sizeof *squares))) {
    fputs("expected a count\n", stderr);
    return 3;
  }

  mg_region_begin();
  mg_family f = mg_allocate(MG_INHERIT, MG_SUSPEND);
  mg_set_limit(f, count);
  if (block > 0) mg_set_block(f, block);
  mg_put_global(f, 0, squares);
  mg_join(mg_create(f, square));
  mg_region_end();

  for (long n = 0; n < count; n++) sum += squares[n];
  printf("%ld\n", sum);
  return 0;
}
