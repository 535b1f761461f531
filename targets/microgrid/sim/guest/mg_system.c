/* Files and the message port, which only core 0 can reach. */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "mg_internal.h"

enum { LINUX_AT_FDCWD = -100 };

MG_SECTION(mg_io_section, number, arguments) {
  const long *a = (const long *)arguments;
  return mg_ecall(number, a[0], a[1], a[2]);
}

static long io(long number, long a, long b, long c) {
  if (mg_core() == 0) {
    mg_fence();
    return mg_ecall(number, a, b, c);
  }
  long arguments[] = {a, b, c};
  return mg_exclusive(0, mg_io_section, number, (long)arguments);
}

static long posix_io(long number, long a, long b, long c) {
  long result = io(number, a, b, c);
  if (result >= 0) return result;
  errno = (int)-result;
  return -1;
}

int open(const char *path, int flags, ...) {
  int linux_flags = (flags & O_ACCMODE) | (flags & O_CREAT ? 0x40 : 0) |
                    (flags & O_EXCL ? 0x80 : 0) | (flags & O_TRUNC ? 0x200 : 0) |
                    (flags & O_APPEND ? 0x400 : 0);
  return (int)posix_io(MG_OPENAT, LINUX_AT_FDCWD, (long)path, linux_flags);
}

int close(int fd) { return (int)posix_io(MG_CLOSE, fd, 0, 0); }
int unlink(const char *path) { return (int)posix_io(MG_UNLINKAT, LINUX_AT_FDCWD, (long)path, 0); }
off_t lseek(int fd, off_t offset, int whence) { return posix_io(MG_LSEEK, fd, offset, whence); }
ssize_t read(int fd, void *to, size_t size) { return posix_io(MG_READ, fd, (long)to, size); }

ssize_t write(int fd, const void *from, size_t size) {
  return posix_io(MG_WRITE, fd, (long)from, size);
}

void mg_send(const void *message, size_t size) { io(MG_SEND, (long)message, size, 0); }
long mg_receive(void *buffer, size_t capacity) { return io(MG_RECEIVE, (long)buffer, capacity, 0); }
long mg_parameter(const char *key) { return mg_ecall(MG_PARAMETER, (long)key, 0, 0); }
