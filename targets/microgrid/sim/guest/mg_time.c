/* Clocks and sleeping, all in simulated time. Every clock starts at zero with the chip. */
#include <errno.h>
#include <sys/time.h>
#include <sys/times.h>
#include <time.h>
#include <unistd.h>

#include "mg_internal.h"

enum { THOUSAND = 1000, MILLION = 1000000, BILLION = 1000000000 };

static unsigned long mhz(void) { return mg_parameter("core.mhz"); }

void mg_idle(unsigned long cycles) { mg_ecall(MG_IDLE, cycles, 0, 0); }
void mg_await_idle(void) { mg_ecall(MG_AWAIT_IDLE, 0, 0, 0); }

int usleep(useconds_t microseconds) {
  mg_idle(microseconds * mhz());
  return 0;
}

unsigned sleep(unsigned seconds) {
  mg_idle(seconds * mhz() * MILLION);
  return 0;
}

int nanosleep(const struct timespec *duration, struct timespec *left) {
  (void)left;
  if (duration->tv_sec < 0 || duration->tv_nsec < 0 || duration->tv_nsec >= BILLION) {
    errno = EINVAL;
    return -1;
  }
  unsigned long rate = mhz();
  mg_idle(duration->tv_sec * rate * MILLION + duration->tv_nsec * rate / THOUSAND);
  return 0;
}

int clock_gettime(clockid_t clock, struct timespec *now) {
  (void)clock;
  unsigned long nanoseconds = mg_cycles() * THOUSAND / mhz();
  *now = (struct timespec){nanoseconds / BILLION, nanoseconds % BILLION};
  return 0;
}

int gettimeofday(struct timeval *restrict now, void *restrict zone) {
  (void)zone;
  unsigned long microseconds = mg_cycles() / mhz();
  *now = (struct timeval){microseconds / MILLION, microseconds % MILLION};
  return 0;
}

clock_t times(struct tms *used) {
  *used = (struct tms){.tms_utime = mg_cycles() / (mhz() * MILLION / CLOCKS_PER_SEC)};
  return used->tms_utime;
}
