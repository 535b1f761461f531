/* The runtime as one unit, so that it has no names that a box could clash with. */
#include "fields.c"
#include "chunks.c"
#include "keys.c"
#include "wire.c"

/* The scheduler. */
#include "clusters.c"
#include "lanes.c"
#include "pressure.c"
#include "order.c"
#include "claims.c"
#include "dispatch.c"
#include "completion.c"

/* What the threads of a job run. */
#include "table.c"
#include "ports.c"
#include "turns.c"
#include "merge.c"
#include "cells.c"
#include "pairs.c"
#include "folds.c"
#include "partitions.c"
#include "stations.c"
#include "circuits.c"
#include "runs.c"
#include "shedding.c"
#include "producers.c"
#include "outbox.c"
#include "failure.c"

/* The first thread. */
#include "monitor.c"
#include "parameters.c"
#include "release.c"
#include "main.c"
