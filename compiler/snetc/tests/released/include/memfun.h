/* Plain memory for boxes. */
#ifndef SNET_MEMFUN_H
#define SNET_MEMFUN_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* As malloc, but it aborts instead of returning NULL. */
void *SNetMemAlloc(size_t size);

/* As free. */
void SNetMemFree(void *block);

#ifdef __cplusplus
}
#endif

#define SNetNew(type) ((type *)SNetMemAlloc(sizeof(type)))

#endif
