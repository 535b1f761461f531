/* host STYLE FIELD RECORDS WORKERS: pushes records through one box, and checks each result.
   FIELD is 0 for none, 1 for one that the box takes, 2 for one that the network never names. */
#include <assert.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include <snet.h>

extern const snet_net_t snet_net_relay, snet_net_carry;

void *next(void *hnd, int n)
{
    C4SNetOut(hnd, 1, n + 1);
    return hnd;
}

void *next_with(void *hnd, c4snet_data_t *v, int n)
{
    C4SNetOut(hnd, 1, v, n + 1);
    return hnd;
}

static snet_t *run;
static int has_field, records, polls;

static int check(snet_record_t *record, int pulled)
{
    int m;
    assert(snet_get_tag(record, "m", &m) && m == pulled + 1);
    assert(!has_field || *(int *)C4SNetGetData(snet_get_field(record, "v")) == pulled);
    snet_record_free(record);
    return pulled + 1;
}

/* Returns how many results it has pulled on the way. */
static void *push_all(void *unused)
{
    size_t pulled = 0;
    (void)unused;
    for (int n = 0; n < records; n++) {
        snet_record_t *record = snet_record_new(run);
        snet_set_tag(record, "n", n);
        if (has_field) snet_set_field(record, "v", C4SNetCreate(CTYPE_int, 1, &n));
        assert(snet_push(run, record) == 0);
        while (polls && (record = snet_try_pull(run, NULL))) pulled = check(record, pulled);
    }
    snet_close(run);
    return (void *)pulled;
}

/* One thread pushes a block of tags, and pulls as many results as it has pushed before that block. */
static void by_columns(void)
{
    enum { BLOCK = 1 << 14 };
    static int n[BLOCK], m[BLOCK];
    snet_columns_t *in = snet_columns_new(run, 1, &(snet_column_t){"n", SNET_COLUMN_INT});
    snet_columns_t *out = snet_columns_new(run, 1, &(snet_column_t){"m", SNET_COLUMN_INT});
    for (int pushed = 0, pulled = 0; pulled < records;) {
        int before = pushed, count = records - pushed < BLOCK ? records - pushed : BLOCK;
        for (int at = 0; at < count; at++) n[at] = pushed++;
        assert(snet_push_columns(in, count, (void *[]){n}, NULL) == 0);
        while (pulled < before) {
            ptrdiff_t got = snet_pull_columns(out, BLOCK, (void *[]){m}, NULL);
            assert(got > 0);
            for (int at = 0; at < got; at++) assert(m[at] == ++pulled);
        }
    }
    snet_columns_free(in);
    snet_columns_free(out);
    snet_free(run);
}

int main(int argc, char **argv)
{
    assert(argc == 5);
    int threaded = !strcmp(argv[1], "threads"), pulled = 0;
    polls = !strcmp(argv[1], "polling");
    has_field = atoi(argv[2]);
    records = atoi(argv[3]);
    run = snet_start(has_field == 1 ? &snet_net_carry : &snet_net_relay, atoi(argv[4]));
    if (!strcmp(argv[1], "columns")) return by_columns(), 0;

    pthread_t pusher;
    if (threaded) pthread_create(&pusher, NULL, push_all, NULL);
    else          pulled = (size_t)push_all(NULL);
    for (snet_record_t *record; (record = snet_pull(run));) pulled = check(record, pulled);
    if (threaded) pthread_join(pusher, NULL);

    assert(pulled == records && !snet_error(run));
    snet_free(run);
    return 0;
}
