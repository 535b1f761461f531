/* Boxes that snetc inlines, all but `count`. The file is both C and C++. */
#include <C4SNet.h>
#include <string.h>
#include <unistd.h>

#ifdef __cplusplus
extern "C" {
#endif

#include "../promises/meeting.h"

void *count(void *hnd, int count)
{
    for (int n = 0; n < count; n++) C4SNetOut(hnd, 1, n);
    return hnd;
}

void *triple(void *hnd, int n) { C4SNetOut(hnd, 1, n, 3 * n); return hnd; }
void *add(void *hnd, int n, int t) { C4SNetOut(hnd, 1, n, n + t); return hnd; }
void *thin(void *hnd, int n) { if (n % 3) C4SNetOut(hnd, 1, n); return hnd; }

void *sort(void *hnd, int n)
{
    if (n % 4 == 0) C4SNetOut(hnd, 1, n, -n);
    else if (n % 4 == 1) C4SNetOut(hnd, 2, n, C4SNetCreate(CTYPE_int, 1, &n));
    else if (n % 4 == 2) C4SNetOut(hnd, 3, n);
    return hnd;
}

void *wrap(void *hnd, int n) { C4SNetOut(hnd, 1, n, C4SNetCreate(CTYPE_int, 1, &n)); return hnd; }

void *unwrap(void *hnd, c4snet_data_t *f)
{
    C4SNetOut(hnd, 1, *(int *)C4SNetGetData(f));
    C4SNetFree(f);
    return hnd;
}

/* Makes a field of so many kilobytes that begins with n. */
void *swell(void *hnd, int n, int kb)
{
    void *data;
    c4snet_data_t *f = C4SNetAlloc(CTYPE_int, 256 * kb + 2, &data);
    memset(data, 1, 1024 * kb);
    *(int *)data = n;
    C4SNetOut(hnd, 1, n, f);
    return hnd;
}

static void await_gate(void) { while (access("gate", F_OK)) usleep(500); }

/* The call for n == at waits for a file `gate`. */
void *wait_before(void *hnd, int n, int at) { if (n == at) await_gate(); C4SNetOut(hnd, 1, n); return hnd; }

/* This call is slow before it emits too, so it is preempted twice. */
void *wait_after(void *hnd, int n, int at)
{
    if (n == at) usleep(20000);
    C4SNetOut(hnd, 1, n);
    if (n == at) await_gate();
    return hnd;
}

/* Three calls wait for each other. */
void *meet(void *hnd, int n, int at)
{
    if (n >= at && n < at + 3) meeting_await(3);
    C4SNetOut(hnd, 1, n);
    return hnd;
}

/* `spin` calls nothing, and yet waits for `release`. Only with `-threading front` do they run at once. */
static volatile int is_released;
void *spin(void *hnd, int n, int at) { while (n == at && !is_released) {} C4SNetOut(hnd, 1, n); return hnd; }
void *release(void *hnd, int go) { is_released = go; C4SNetOut(hnd, 1, go); return hnd; }

static void follow_null(void) { volatile int *volatile null = 0; *null = getpid(); }
void *crash(void *hnd, int n, int at) { if (n == at) follow_null(); C4SNetOut(hnd, 1, n); return hnd; }
void *crash_after(void *hnd, int n, int at) { C4SNetOut(hnd, 1, -n); if (n == at) follow_null(); return hnd; }
void *divide(void *hnd, int n, int at) { C4SNetOut(hnd, 1, 1000 / (n - at)); return hnd; }

#ifdef __cplusplus
}
#endif
