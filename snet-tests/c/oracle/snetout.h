/* The raw interface as the reference interpreter provides it. A box may emit only the pointers
   that it was given. */
#ifndef SNETOUT_H
#define SNETOUT_H

typedef struct snet_handle snet_handle_t;

void snetout(snet_handle_t *handle, int variant, ...);

#endif
