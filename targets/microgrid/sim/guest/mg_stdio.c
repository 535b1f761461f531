/* The standard streams, and stdio calls that are atomic as POSIX requires.
 *
 * picolibc moves one character at a time. The linker sends calls of the functions that move many to
 * the wrappers here. For a file they take its lock once. For standard output and error they gather
 * the text in a thread-local buffer and write it in one piece, so that threads format in parallel.
 */
#include <errno.h>
#include <stdarg.h>
#include <stdio-bufio.h>
#include <stdio.h>
#include <unistd.h>

#include "mg_internal.h"

/* Set in `unget` when it holds a character. */
enum { PUSHED_BACK = 0x100 };

static __thread struct {
  int depth, fd;
  size_t length;
  char text[1024];
} gathered;

static void write_gathered(void) {
  if (gathered.length) write(gathered.fd, gathered.text, gathered.length);
  gathered.length = 0;
}

static int put_standard(char c, FILE *stream) {
  gathered.fd = stream == stderr ? STDERR_FILENO : STDOUT_FILENO;
  gathered.text[gathered.length++] = c;
  if (!gathered.depth || gathered.length == sizeof gathered.text) write_gathered();
  return (unsigned char)c;
}

static int get_standard(FILE *stream) {
  (void)stream;
  unsigned char c;
  return read(STDIN_FILENO, &c, 1) == 1 ? c : _FDEV_EOF;
}

static FILE standard[] = {
    FDEV_SETUP_STREAM(NULL, get_standard, NULL, _FDEV_SETUP_READ),
    FDEV_SETUP_STREAM(put_standard, NULL, NULL, _FDEV_SETUP_WRITE),
    FDEV_SETUP_STREAM(put_standard, NULL, NULL, _FDEV_SETUP_WRITE),
};
FILE *const stdin = &standard[0], *const stdout = &standard[1], *const stderr = &standard[2];

__attribute__((noinline)) static void begin(FILE *stream) {
  if (stream->flags & __SBUF) __bufio_lock(stream);
  else if (stream == stdin) __LIBC_LOCK();
  else gathered.depth++;
}

__attribute__((noinline)) static void end(FILE *stream) {
  if (stream->flags & __SBUF) __bufio_unlock(stream);
  else if (stream == stdin) __LIBC_UNLOCK();
  else if (!--gathered.depth) write_gathered();
}

#define WRAP(type, name, parameters, arguments, stream)                                            \
  type __real_##name parameters;                                                                   \
  type __wrap_##name parameters {                                                                  \
    begin(stream);                                                                                 \
    type result = __real_##name arguments;                                                         \
    end(stream);                                                                                   \
    return result;                                                                                 \
  }

WRAP(int, vfprintf, (FILE *f, const char *format, va_list list), (f, format, list), f)
WRAP(int, vfscanf, (FILE *f, const char *format, va_list list), (f, format, list), f)
WRAP(int, fputs, (const char *text, FILE *f), (text, f), f)
WRAP(int, puts, (const char *text), (text), stdout)
WRAP(size_t, fwrite, (const void *from, size_t size, size_t n, FILE *f), (from, size, n, f), f)
WRAP(size_t, fread, (void *to, size_t size, size_t n, FILE *f), (to, size, n, f), f)

/* picolibc's version loses a last line that has no line end. */
char *fgets(char *text, int size, FILE *stream) {
  int length = 0, c = 0;
  begin(stream);
  while (length < size - 1 && c != '\n' && (c = fgetc(stream)) != EOF) text[length++] = (char)c;
  end(stream);
  if (size < 1 || (c == EOF && (!length || stream->flags & __SERR))) return NULL;
  text[length] = 0;
  return text;
}

/* picolibc's own versions of the following functions use atomic instructions, which the chip
 * lacks. */

int fgetc(FILE *stream) {
  if (!(stream->flags & __SRD)) return EOF;
  begin(stream);
  int c = stream->unget ? (unsigned char)stream->unget : stream->get(stream);
  stream->unget = 0;
  if (c < 0) stream->flags |= c == _FDEV_ERR ? __SERR : __SEOF;
  end(stream);
  return c < 0 ? EOF : (unsigned char)c;
}

int(getc)(FILE *stream) { return fgetc(stream); }

int ungetc(int c, FILE *stream) {
  if (!(stream->flags & __SRD) || c == EOF) return EOF;
  begin(stream);
  int room = !stream->unget;
  if (room) {
    stream->unget = (unsigned char)c | PUSHED_BACK;
    stream->flags &= ~__SEOF;
  }
  end(stream);
  return room ? (unsigned char)c : EOF;
}

int fseeko(FILE *stream, off_t offset, int whence) {
  struct __file_ext *file = (struct __file_ext *)stream;
  if (!(stream->flags & __SEXT) || !file->seek) {
    errno = ESPIPE;
    return -1;
  }
  begin(stream);
  int moved = file->seek(stream, offset - (whence == SEEK_CUR && stream->unget), whence) >= 0;
  if (moved) {
    stream->unget = 0;
    stream->flags &= ~__SEOF;
  }
  end(stream);
  return moved ? 0 : -1;
}

int fseek(FILE *stream, long offset, int whence) { return fseeko(stream, offset, whence); }
