/* Right calls of C4SNetOut in many forms, as C89 and as C++. */
#include <pthread.h>
#include <stdint.h>
#include <C4SNet.h>

#ifdef __cplusplus
extern "C" {
#endif

void elsewhere(void *hnd, int variant, int value);

enum colour { RED, GREEN };
struct bits { unsigned three : 3; };
struct other;

#define BOTH(a, n) C4SNetShallowCopy(a), n

static int next(int *counter) { return ++*counter; }

static void either(void *hnd, int is_forms, c4snet_data_t *a)
{
    if (is_forms) C4SNetOut(hnd, 1, a, 30);
    else C4SNetOut(hnd, 1, 31);
}

void never_called(void *hnd) { C4SNetOut(hnd, 9, 1.5); }

static void *guest(void *hnd)
{
    C4SNetOut(hnd, 2, 40);
    C4SNetOut(hnd, 1, (intptr_t)C4SNetCreate(CTYPE_char, 2, "hi"), 41);
    return NULL;
}

void *forms(void *hnd, c4snet_data_t *a, int n)
{
    void (*plain)(void *, int, ...) = &C4SNetOut;
    volatile long zero = 0;
    struct bits bits = {5};
    int counter = 0, variant;
    pthread_t thread;

    for (variant = n; variant < 4; variant++) C4SNetOut(hnd, variant, 1, 2, 3);
    C4SNetOut(hnd, 1, 0, 4);
    C4SNetOut(hnd, 1, NULL, 5);
    C4SNetOut(hnd, 1, zero, 6);
    C4SNetOut(hnd, 1, (void *)C4SNetShallowCopy(a), 7);
    C4SNetOut(hnd, 1, (struct other *)C4SNetShallowCopy(a), 8);
    C4SNetOut(hnd, 1, (intptr_t)C4SNetShallowCopy(a), 9);
    C4SNetOut(hnd, 1, BOTH(a, 10));
    C4SNetOut(hnd, 3, -5L * n, (char)-11, n > 0);
    C4SNetOut(hnd, 3, GREEN, bits.three, sizeof(char));
    C4SNetOut(hnd, 2, 12, 2.5, "surplus", (void *)(intptr_t)(n << 20));
    C4SNetOut(hnd, 3, next(&counter), next(&counter), next(&counter));
    n ? C4SNetOut(hnd, 4) : (void)0;
    C4SNetOut(hnd, 5, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, C4SNetShallowCopy(a));
    C4SNetOut(hnd, 5, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, zero);
    plain(hnd, 2, 13);
    elsewhere(hnd, 2, 14);
    if (sizeof n == 1) C4SNetOut(hnd, 1, n, a);
    pthread_create(&thread, NULL, guest, hnd);
    pthread_join(thread, NULL);
    either(hnd, 1, a);
    return hnd;
}

int second(void *hnd)
{
    either(hnd, 0, NULL);
    elsewhere(hnd, 1, 32);
    return 0;
}

#ifdef __cplusplus
}
#endif
