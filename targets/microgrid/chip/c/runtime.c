/* The runtime is compiled as one unit, so that its names can be static and cannot clash with a
 * box's. */
#include "fields.c"
#include "chunks.c"
#include "keys.c"
#include "wire.c"

/* The scheduler, which runs in sections at core 0's exclusive place. */
#include "clusters.c"
#include "lanes.c"
#include "pressure.c"
#include "order.c"
#include "claims.c"
#include "dispatch.c"
#include "completion.c"

/* The code that the threads of a job run. */
#include "table.c"
#include "ports.c"
#include "deterministic.c"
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

/* The main thread, which reads the input and is the monitor. */
#include "monitor.c"
#include "parameters.c"
#include "release.c"
#include "main.c"
