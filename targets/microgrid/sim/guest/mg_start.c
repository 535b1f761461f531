/* The beginning and the end of a program. The chip sets sp, gp and tp for every thread. */
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "mg_internal.h"

int main(int argc, char **argv);
void __libc_init_array(void);

void _start(void) {
  static char *arguments[] = {"microgrid", NULL};
  mg_open_heap();
  __libc_init_array();
  exit(main(1, arguments));
}

void _exit(int status) {
  mg_ecall(MG_EXIT, status, 0, 0);
  __builtin_unreachable();
}

void abort(void) {
  mg_ecall(MG_ABORT, 0, 0, 0);
  __builtin_unreachable();
}

pid_t getpid(void) { return 1; }

/* `raise` comes here for a signal without a handler. */
int kill(pid_t process, int signal) {
  (void)process;
  if (signal != 0) abort();
  return 0;
}
