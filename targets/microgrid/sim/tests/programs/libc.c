/* Uses the C library from many threads at once. The first message names a directory for files. */
#include <assert.h>
#include <errno.h>
#include <math.h>
#include <microgrid.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { THREADS = 64, BLOCKS = 40 };

static char directory[512];
static FILE *common;
static unsigned char *blocks[THREADS][BLOCKS];
static __thread int initialised = 42;

static size_t size_of(long thread, long n) { return n % 13 == 0 ? 700 * n + thread : 3 * n; }

static void allocate(long i) {
  assert(initialised == 42);
  for (long n = 0; n < BLOCKS; n++) {
    size_t size = size_of(i, n), alignment = n % 4 == 1 ? 256 : 16;
    unsigned char *block = n % 4 == 1   ? aligned_alloc(alignment, size)
                           : n % 4 == 2 ? calloc(size, 1)
                                        : malloc(size);
    assert(block && (uintptr_t)block % alignment == 0);
    for (size_t k = 0; n % 4 == 2 && k < size; k++) assert(block[k] == 0);
    blocks[i][n] = memset(block, (int)(i + n), size);
  }
}

static void release(long thread) {
  long i = THREADS - 1 - thread;
  for (long n = 0; n < BLOCKS; n++) {
    size_t size = size_of(i, n);
    unsigned char *block = n % 3 ? blocks[i][n] : realloc(blocks[i][n], 2 * size + 50);
    for (size_t k = 0; k < size; k += k < 128 ? 1 : 61) assert(block[k] == i + n);
    free(block);
  }
}

static void use_files(long i) {
  char path[600], word[16];
  long number;
  snprintf(path, sizeof path, "%s/own %ld", directory, i);
  assert(!fopen(path, "r") && errno == ENOENT);
  FILE *own = fopen(path, "w+");
  fprintf(own, "%ld squared", i * i);
  assert(fseek(own, 0, SEEK_SET) == 0);
  assert(fscanf(own, "%ld %15s", &number, word) == 2 && fgetc(own) == EOF && feof(own));
  assert(fclose(own) == 0 && remove(path) == 0);
  fprintf(common, "line %ld of the common file\n", i);
  usleep(100);
  printf("%ld %s is %ld, sine %.6f\n", i, word, number, sin((double)i));
}

MG_SECTION(from_a_section, core, unused) {
  char *text = malloc(20000 + core);
  mg_send(text, sprintf(text, "section on core %ld", mg_core()));
  free(text);
  return 0;
}

static void for_all(mg_thread *code) {
  mg_family f = mg_allocate(MG_INHERIT, MG_SUSPEND);
  mg_set_limit(f, THREADS);
  mg_set_block(f, 8);
  f = mg_create(f, code);
  mg_sync(f);
  mg_detach(f);
}

int main(void) {
  long size = mg_receive(directory, 1);
  assert(size > 1 && mg_receive(directory, sizeof directory - 1) == size);
  assert(mg_receive(directory, sizeof directory) == -1);
  for (int round = 0; round < 2; round++) {
    for_all(allocate);
    for_all(release);
  }
  volatile size_t too_much = 3ul << 30;
  assert(!malloc(too_much) && errno == ENOMEM && !calloc(too_much, too_much << 8));

  char path[600];
  snprintf(path, sizeof path, "%s/common", directory);
  common = fopen(path, "w");
  for_all(use_files);
  fclose(common);
  mg_exclusive(0, from_a_section, 0, 0);
  mg_exclusive(mg_cores() - 1, from_a_section, 1, 0);
  fprintf(stderr, "no newline, %ld workers", mg_parameter("program.workers"));
  return 7;
}
