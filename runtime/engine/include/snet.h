/* Runs compiled S-Net networks inside a C or C++ program.
 *
 *     snetc -c net.snet -o net.o
 *     cc main.c boxes.c net.o $(snetc config --cflags --libs)
 *
 * Any thread may push, close or pull. A record belongs to one thread at a time. The runtime prints
 * nothing, never exits and installs no signal handler. In a forked process, a run of the parent has
 * failed and has no results.
 */
#ifndef SNET_H
#define SNET_H

#include <stddef.h>

/* ThreadSanitizer cannot see the runtime's synchronisation, so calls that hand data over go to
 * versions that tell it. */
#if defined __SANITIZE_THREAD__
#define SNET_UNDER_TSAN
#elif defined __has_feature
#if __has_feature(thread_sanitizer)
#define SNET_UNDER_TSAN
#endif
#endif
#ifdef SNET_UNDER_TSAN
#pragma redefine_extname C4SNetAlloc snet_tsan_C4SNetAlloc
#pragma redefine_extname C4SNetAllocShaped snet_tsan_C4SNetAllocShaped
#pragma redefine_extname C4SNetCreate snet_tsan_C4SNetCreate
#pragma redefine_extname C4SNetDeepCopy snet_tsan_C4SNetDeepCopy
#pragma redefine_extname C4SNetFree snet_tsan_C4SNetFree
#pragma redefine_extname C4SNetString snet_tsan_C4SNetString
#pragma redefine_extname snet_free snet_tsan_snet_free
#pragma redefine_extname snet_pull snet_tsan_snet_pull
#pragma redefine_extname snet_pull_columns snet_tsan_snet_pull_columns
#pragma redefine_extname snet_push snet_tsan_snet_push
#pragma redefine_extname snet_push_columns snet_tsan_snet_push_columns
#pragma redefine_extname snet_push_nowait snet_tsan_snet_push_nowait
#pragma redefine_extname snet_record_free snet_tsan_snet_record_free
#pragma redefine_extname snet_start_with snet_tsan_snet_start_with
#pragma redefine_extname snet_try_pull snet_tsan_snet_try_pull
#endif

#include "C4SNet.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A compiled network. The object file of net NAME defines `const snet_net_t snet_net_NAME`. */
typedef struct snet_net snet_net_t;
/* One run of a network. */
typedef struct snet snet_t;
typedef struct snet_record snet_record_t;

typedef enum { SNET_FIELD, SNET_TAG, SNET_BINDING_TAG } snet_label_kind_t;

/* Starts a run with up to 1024 workers; 0 means one for each core. Returns NULL on failure. */
snet_t *snet_start(const snet_net_t *net, int workers);

/* Likewise, with a record whose labels set the network's parameters. It takes the record, which may be
 * NULL, even if it fails. The boxes that make parameters have run when it returns. */
snet_t *snet_start_with(const snet_net_t *net, int workers, snet_record_t *parameters);

/* A record without labels. `run` may be NULL. */
snet_record_t *snet_record_new(snet_t *run);
/* Adds or replaces a tag. The label "#k" is the binding tag <#k>. */
void snet_set_tag(snet_record_t *record, const char *label, int value);
/* Likewise. A push converts each tag to its declared type, and fails if that cannot hold the value. */
void snet_set_tag_long(snet_record_t *record, const char *label, long value);
void snet_set_tag_double(snet_record_t *record, const char *label, double value);
/* Adds or replaces a field, and takes the caller's reference to it. */
void snet_set_field(snet_record_t *record, const char *label, c4snet_data_t *field);

/* Takes the record, even if it fails. Returns 0, or -1 after snet_close or a fault. It waits while the
 * network is full, but not for a pull unless the results are limited. */
int snet_push(snet_t *run, snet_record_t *record);
/* Likewise, but where snet_push would wait for room, it returns 1. The record has then been taken too. */
int snet_push_nowait(snet_t *run, snet_record_t *record);
/* Waits while the network is full, unless the run has failed or been cancelled. */
void snet_wait_for_room(snet_t *run);
/* Ends the input. Folds then release their states, for which it does not wait. */
void snet_close(snet_t *run);
/* Ends the input with a fault that has this message. The work in flight finishes, but no state is released. */
void snet_fail(snet_t *run, const char *message);
/* Ends the input, and drops the records in flight. It does not wait, and other threads may be using the run. */
void snet_cancel(snet_t *run);
/* Waits until nothing moves and all folds have released their states, so that every result of the pushes so
 * far can be pulled. The input stays open, and pushes of other threads wait meanwhile. Returns 0, or -1 after
 * snet_close or a fault. */
int snet_flush(snet_t *run);

/* Waits for the next result, which the caller must free. Returns NULL once the input is closed, by
 * snet_close or by a fault, and every result has been pulled. */
snet_record_t *snet_pull(snet_t *run);
/* Like snet_pull, but returns NULL at once if there is no result yet. Unless `drained` is NULL, it is
 * set to 1 if there will be none, else to 0. */
snet_record_t *snet_try_pull(snet_t *run, int *drained);

/* Returns 1 as soon as snet_pull would not wait, or 0 after so many milliseconds. -1 sets no limit. */
int snet_wait(snet_t *run, int milliseconds);
/* From now on, results that have not been pulled hold the network back, so its memory stays bounded. Pushes
 * and flushes may then wait for a pull by another thread. */
void snet_limit_results(snet_t *run);

/* Columns: many records at once, with an array for each label. The elements are int, long, double or
 * c4snet_data_t *. A binding tag, "#k", is an int. */
typedef enum { SNET_COLUMN_INT, SNET_COLUMN_LONG, SNET_COLUMN_DOUBLE, SNET_COLUMN_FIELD } snet_column_type_t;
typedef struct {
    const char *label;
    snet_column_type_t type;
} snet_column_t;
typedef struct snet_columns snet_columns_t;

/* Looks the labels up once. Any threads may use the result, until the run is freed. Returns NULL for a
 * label that is invalid or repeated, and snet_error(NULL) tells which. */
snet_columns_t *snet_columns_new(snet_t *run, size_t count, const snet_column_t *columns);
/* NULL is ignored. */
void snet_columns_free(snet_columns_t *columns);
/* Like so many calls of snet_push, and it takes the reference to every field even if it fails. values[c]
 * is the array of column c. Record r lacks that label if present[c][r] is 0; `present` or present[c] may
 * be NULL if none does. The arrays are not changed. */
int snet_push_columns(snet_columns_t *columns, size_t count, void *const values[], unsigned char *const present[]);
/* Waits for a result, stores up to `room` of those that are ready, and returns how many. The caller owns
 * their fields. If values[c] is NULL, that label is dropped. Returns 0 where snet_pull would return NULL.
 * Returns -1 if the next result does not fit, and leaves it for snet_pull: it has a label without a column,
 * has a tag that its column cannot hold, or lacks a label for which there is no present[c]. */
ptrdiff_t snet_pull_columns(snet_columns_t *columns, size_t room, void *const values[], unsigned char *const present[]);

/* Returns 1 if the record has the tag and the type can hold it, and then stores its value unless `value`
 * is NULL. A double holds every tag, a long one by rounding it. */
int snet_get_tag(const snet_record_t *record, const char *label, int *value);
int snet_get_tag_long(const snet_record_t *record, const char *label, long *value);
int snet_get_tag_double(const snet_record_t *record, const char *label, double *value);
/* The field, which lives as long as the record, or NULL. */
c4snet_data_t *snet_get_field(const snet_record_t *record, const char *label);
size_t snet_label_count(const snet_record_t *record);
/* A label as the functions above spell it, or NULL if `index` is too high. It lives until the record
 * changes. `kind` may be NULL. */
const char *snet_label(const snet_record_t *record, size_t index, snet_label_kind_t *kind);
/* A pulled record outlives its run. NULL is ignored. */
void snet_record_free(snet_record_t *record);

/* From now on, a fault of one record costs only that record: the input stays open, snet_push returns 0
 * for a record that is refused, and the fault waits for snet_next_fault. Call it before the first push.
 * Returns 0, or -1 if a fault has closed the input already. */
int snet_keep_going(snet_t *run);
/* Takes the oldest fault that waits, as a JSON object with the keys `error`, `at` and `record`, which the
 * caller passes to free(). Returns NULL at once if none waits. No more come once snet_pull has
 * returned NULL. */
char *snet_next_fault(snet_t *run);

/* Gives a box that was compiled with --replaceable a new function, with the signature of the old one. Each call
 * of the box goes to one of the two. Returns 0 once no call of the old function is under way or will start, so that
 * its code may be unloaded. Returns -1 if the box cannot be replaced, and snet_error(NULL) tells why. */
typedef void (*snet_function_t)(void);
int snet_replace(snet_t *run, const char *box, snet_function_t function);
#define snet_replace(run, box, function) snet_replace(run, box, (snet_function_t)(function))

/* The message of the fault that closed the input, or NULL. It lives as long as the run.
 * For NULL it tells why a start, snet_columns_new or snet_replace last failed on this thread, and lives until
 * another does. */
const char *snet_error(snet_t *run);
/* Stops the run if need be, waits for the box calls under way, and frees everything. No other thread
 * may be using the run. NULL is ignored. */
void snet_free(snet_t *run);

#ifdef __cplusplus
}
#endif

#endif
