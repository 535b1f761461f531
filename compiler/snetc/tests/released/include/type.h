/* Types that C4SNet.h shares with the rest of the runtime. */
#ifndef SNET_TYPE_H
#define SNET_TYPE_H

/* The argument of C4SNetInit. The names have a prefix because every box sees them. */
typedef enum { SNET_DISTRIB_NONE, SNET_DISTRIB_MPI } snet_distrib_t;

#endif
