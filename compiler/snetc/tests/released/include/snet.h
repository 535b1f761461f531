/* Runs compiled S-Net networks inside a C or C++ program.
 *
 *     snetc -c net.snet -o net.o
 *     cc main.c boxes.c net.o $(snetc config --cflags --libs)
 *
 * Any thread may push, close or pull. A record belongs to one thread at a time. The runtime prints
 * nothing, never exits and installs no signal handler.
 */
#ifndef SNET_H
#define SNET_H

#include <stddef.h>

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

/* A record without labels. */
snet_record_t *snet_record_new(snet_t *run);
/* Adds or replaces a tag. The label "#k" is the binding tag <#k>. */
void snet_set_tag(snet_record_t *record, const char *label, int value);
/* Adds or replaces a field, and takes the caller's reference to it. */
void snet_set_field(snet_record_t *record, const char *label, c4snet_data_t *field);

/* Takes the record, even if it fails. Returns 0, or -1 after snet_close or a fault. It waits while the
 * network is full, but never for a pull. */
int snet_push(snet_t *run, snet_record_t *record);
/* Ends the input. */
void snet_close(snet_t *run);

/* Waits for the next result, which the caller must free. Returns NULL once the input is closed, by
 * snet_close or by a fault, and every result has been pulled. */
snet_record_t *snet_pull(snet_t *run);
/* Like snet_pull, but returns NULL at once if there is no result yet. Unless `drained` is NULL, it is
 * set to 1 if there will be none, else to 0. */
snet_record_t *snet_try_pull(snet_t *run, int *drained);

/* Returns 1 if the record has the tag, and then stores its value unless `value` is NULL. */
int snet_get_tag(const snet_record_t *record, const char *label, int *value);
/* The field, which lives as long as the record, or NULL. */
c4snet_data_t *snet_get_field(const snet_record_t *record, const char *label);
size_t snet_label_count(const snet_record_t *record);
/* A label as the functions above spell it, or NULL if `index` is too high. It lives until the record
 * changes. `kind` may be NULL. */
const char *snet_label(const snet_record_t *record, size_t index, snet_label_kind_t *kind);
/* A pulled record outlives its run. NULL is ignored. */
void snet_record_free(snet_record_t *record);

/* The message of the run's fault, or NULL. It lives as long as the run. */
const char *snet_error(snet_t *run);
/* Stops the run if need be, waits for the box calls under way, and frees everything. No other thread
 * may be using the run. NULL is ignored. */
void snet_free(snet_t *run);

#ifdef __cplusplus
}
#endif

#endif
