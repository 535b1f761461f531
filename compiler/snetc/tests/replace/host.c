/* Replaces both boxes of `marked` again and again while records stream through, and unloads each old version. */
#include <assert.h>
#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>
#include <snet.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

extern const snet_net_t snet_net_marked;

static snet_t *run;
static atomic_int is_done, pushed, newest_pulled;
/* For each version: whether its replacement has begun, and a bound on the records pushed before that returned. */
static atomic_int *began, *returned;
static int *versions;

static void *push(void *unused)
{
    while (!is_done) {
        snet_record_t *record = snet_record_new(run);
        snet_set_tag(record, "n", pushed++);
        assert(snet_push(run, record) == 0);
    }
    snet_close(run);
    return unused;
}

static void *pull(void *unused)
{
    long next = 0, count = -1, sum = -1;
    for (snet_record_t *record; (record = snet_pull(run)); snet_record_free(record)) {
        int n, version, seen;
        if (snet_get_tag_long(record, "count", &count) && snet_get_tag_long(record, "sum", &sum)) continue;
        assert(snet_get_tag(record, "n", &n) && snet_get_tag(record, "version", &version) && snet_get_tag(record, "seen", &seen));
        assert(n == next && seen == next);
        assert(began[version] && (!returned[version + 1] || n < returned[version + 1]));
        versions[version]++;
        if (version > newest_pulled) newest_pulled = version;
        next++;
    }
    assert(next == pushed && count == next && sum == next * (next - 1) / 2);
    return unused;
}

static void *replace_itself(void *hnd, int n)
{
    assert(snet_replace(run, "mark", replace_itself) == -1 && strstr(snet_error(NULL), "inside a call"));
    C4SNetOut(hnd, 1, n, 0);
    return hnd;
}

static void refusals(void)
{
    run = snet_start(&snet_net_marked, 1);
    assert(snet_replace(run, "other", replace_itself) == -1 && strstr(snet_error(NULL), "no replaceable box `other`"));
    assert(snet_replace(run, "mark", NULL) == -1 && strstr(snet_error(NULL), "NULL"));
    assert(snet_replace(run, "mark", replace_itself) == 0);
    snet_record_t *record = snet_record_new(run);
    snet_set_tag(record, "n", 1);
    assert(snet_push(run, record) == 0 && (record = snet_pull(run)));
    snet_record_free(record);
    snet_free(run);
}

int main(int argc, char **argv)
{
    assert(argc == 3);
    int workers = atoi(argv[1]), rounds = atoi(argv[2]);
    const char *const paths[] = {"./even.so", "./odd.so"};
    void *old = NULL;
    pthread_t pusher, puller;
    refusals();

    began = calloc(rounds + 2, sizeof *began), returned = calloc(rounds + 2, sizeof *returned);
    versions = calloc(rounds + 1, sizeof *versions);
    began[0] = 1;
    run = snet_start(&snet_net_marked, workers);
    snet_limit_results(run);
    pthread_create(&pusher, NULL, push, NULL);
    pthread_create(&puller, NULL, pull, NULL);
    for (int version = 1; version <= rounds; version++) {
        void *new = dlopen(paths[version % 2], RTLD_NOW);
        assert(new);
        *(int *)dlsym(new, "version") = version;
        began[version] = 1;
        assert(snet_replace(run, "mark", dlsym(new, "mark")) == 0);
        returned[version] = pushed + 1;
        assert(snet_replace(run, "add", dlsym(new, "add")) == 0);
        if (old) dlclose(old);
        assert(!dlopen(paths[(version + 1) % 2], RTLD_NOW | RTLD_NOLOAD));
        old = new;
        while (newest_pulled < version) sched_yield();
    }
    is_done = 1;
    pthread_join(pusher, NULL);
    pthread_join(puller, NULL);
    assert(!snet_error(run));
    snet_free(run);
    dlclose(old);
    int met = 0;
    for (int version = 1; version <= rounds; version++) met += versions[version] > 0;
    printf("%d versions met records\n", met);
    free(began), free(returned), free(versions);
}
