/* Little code, with many of the family instructions in it. */
#include <microgrid.h>

static __thread long step = 2;
static long sum;

MG_SECTION(add, a, b) { return sum += a + b + step++; }

static void client(long index) {
  if (mg_exclusive(1, add, index, mg_global(0)) > 40) mg_break();
}

int main(void) {
  mg_family f = mg_allocate(MG_INHERIT, MG_SUSPEND);
  mg_set_limit(f, 16);
  mg_set_block(f, 2);
  mg_put_global(f, 0, 1);
  mg_detach(mg_create(f, client));
  mg_await_idle();
  return sum == 0;
}
