/* Uses all of snet.h, as C or as C++. `scenarios(n)` pushes about n records in each. */
#include <assert.h>
#include <dirent.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

#include <snet.h>

#ifdef __cplusplus
extern "C" {
#endif
extern const snet_net_t snet_net_scaled, snet_net_same, snet_net_divide, snet_net_flooded,
    snet_net_spin, snet_net_circle, snet_net_pairs, snet_net_variants;
void scenarios(int n);
#ifdef __cplusplus
}
#endif

static int records;

static snet_record_t *tagged(snet_t *run, const char *label, int value)
{
    snet_record_t *record = snet_record_new(run);
    snet_set_tag(record, label, value);
    return record;
}

static snet_record_t *with(snet_record_t *record, const char *label, int value)
{
    snet_set_field(record, label, C4SNetCreate(CTYPE_int, 1, &value));
    return record;
}

static int tag(const snet_record_t *record, const char *label)
{
    int value;
    assert(snet_get_tag(record, label, &value) == 1);
    return value;
}

static int field(const snet_record_t *record, const char *label)
{
    return *(int *)C4SNetGetData(snet_get_field(record, label));
}

static void *push_all(void *argument)
{
    snet_t *run = (snet_t *)argument;
    for (int i = 0; i < records; i++)
        assert(snet_push(run, with(with(tagged(run, "by", 3), "v", i), "unknown", -i)) == 0);
    return NULL;
}

static void pull_all_in_order(snet_t *run)
{
    for (int i = 0; i < records; i++) {
        snet_record_t *record = snet_pull(run);
        assert(field(record, "v") == 3 * i && field(record, "unknown") == -i);
        snet_record_free(record);
    }
}

static void finish(snet_t *run)
{
    snet_close(run);
    assert(!snet_pull(run) && !snet_pull(run) && !snet_error(run));
    snet_free(run);
}

static void all_pushes_first(void)
{
    for (int workers = 0; workers < 2; workers++) {
        snet_t *run = snet_start(&snet_net_scaled, workers);
        push_all(run);
        snet_close(run);
        pull_all_in_order(run);
        finish(run);
    }
}

static void *one_whole_run(void *unused)
{
    pthread_t pusher;
    snet_t *run = snet_start(&snet_net_scaled, 2);
    pthread_create(&pusher, NULL, push_all, run);
    pull_all_in_order(run);
    pthread_join(pusher, NULL);
    finish(run);
    return unused;
}

static void several_runs_at_once(void)
{
    pthread_t threads[2];
    for (int i = 0; i < 2; i++) pthread_create(&threads[i], NULL, one_whole_run, NULL);
    for (int i = 0; i < 2; i++) pthread_join(threads[i], NULL);
}

static void *sum_all(void *run)
{
    long sum = 0;
    for (snet_record_t *record; (record = snet_pull((snet_t *)run)); snet_record_free(record))
        sum += field(record, "v");
    return (void *)sum;
}

static void many_threads_at_each_end(void)
{
    pthread_t pushers[3], pullers[3];
    long sum = 0;
    snet_t *run = snet_start(&snet_net_scaled, 2);
    for (int i = 0; i < 3; i++) {
        pthread_create(&pushers[i], NULL, push_all, run);
        pthread_create(&pullers[i], NULL, sum_all, run);
    }
    for (int i = 0; i < 3; i++) pthread_join(pushers[i], NULL);
    snet_close(run);
    for (int i = 0; i < 3; i++) {
        void *part;
        pthread_join(pullers[i], &part);
        sum += (long)part;
    }
    assert(sum == 9L * records * (records - 1) / 2);
    finish(run);
}

static void one_network_feeds_another_a_record_at_a_time(void)
{
    snet_t *first = snet_start(&snet_net_same, 1), *second = snet_start(&snet_net_scaled, 2);
    for (int i = 0; i < records / 20; i++) {
        assert(snet_push(first, with(tagged(first, "by", 5), "v", i)) == 0);
        assert(snet_push(second, snet_pull(first)) == 0);
        snet_record_t *record = snet_pull(second);
        assert(field(record, "v") == 5 * i);
        snet_record_free(record);
    }
    finish(first);
    finish(second);
}

static void a_pull_that_does_not_wait(void)
{
    int drained = -1;
    snet_record_t *record;
    snet_t *run = snet_start(&snet_net_same, 1);
    assert(!snet_try_pull(run, &drained) && drained == 0);
    snet_push(run, tagged(run, "n", 7));
    while (!(record = snet_try_pull(run, NULL))) sched_yield();
    assert(tag(record, "n") == 7);
    snet_record_free(record);
    snet_close(run);
    while (!drained) assert(!snet_try_pull(run, &drained) && sched_yield() == 0);
    finish(run);
}

static void labels_are_listed_and_outlive_the_run(void)
{
    const char *names[] = {"null", "a_label_of_more_than_sixteen_bytes", "n", "n"};
    const snet_label_kind_t kinds[] = {SNET_FIELD, SNET_TAG, SNET_FIELD, SNET_TAG};
    snet_t *run = snet_start(&snet_net_same, 1);
    snet_record_t *record = with(with(tagged(run, "n", 1), "n", 2), "n", 3);
    snet_set_tag(record, names[1], 4);
    snet_set_field(record, "null", NULL);
    snet_push(run, record);
    record = snet_pull(run);
    finish(run);

    int seen = 0;
    snet_label_kind_t kind;
    for (size_t i = 0; i < snet_label_count(record); i++) {
        const char *name = snet_label(record, i, &kind);
        for (int j = 0; j < 4; j++) seen += (!strcmp(name, names[j]) && kind == kinds[j]) << j;
    }
    assert(seen == 15 && snet_label_count(record) == 4 && !snet_label(record, 4, NULL));
    assert(tag(record, "n") == 1 && field(record, "n") == 3 && tag(record, names[1]) == 4);
    assert(!snet_get_field(record, "null") && !snet_get_tag(record, "#n", NULL));
    snet_set_tag(record, "#n", 5);
    assert(!strcmp(snet_label(record, 4, &kind), "#n") && kind == SNET_BINDING_TAG);
    assert(tag(record, "#n") == 5 && tag(record, "n") == 1);
    snet_record_free(record);
}

static void expect_fault(snet_t *run, snet_record_t *record, const char *message)
{
    snet_push(run, with(record, "carried", 1));
    assert(!snet_pull(run));
    /* A wrong message is printed, which fails the test and shows what it was. */
    if (!strstr(snet_error(run), message)) puts(snet_error(run));
    assert(snet_push(run, with(snet_record_new(run), "late", 1)) == -1);
    snet_free(run);
}

static void the_host_outlives_faults(void)
{
    snet_t *run = snet_start(&snet_net_divide, 2);
    snet_record_t *good = tagged(run, "a", 6), *bad = tagged(run, "a", 6);
    snet_set_tag(good, "b", 2);
    snet_set_tag(bad, "b", 0);
    snet_push(run, good);
    good = snet_pull(run);
    assert(tag(good, "q") == 3 && !snet_error(run));
    snet_record_free(good);
    expect_fault(run, bad, "nets.snet:7:43: division by zero for the record {<a=6>, <b=0>, carried=");

    run = snet_start(&snet_net_variants, 1);
    expect_fault(run, tagged(run, "variant", 2), "box `echo` emitted variant 2");
    run = snet_start(&snet_net_scaled, 1);
    expect_fault(run, tagged(run, "by", 2), "box `scale` takes {v,<by>}");
    run = snet_start(&snet_net_same, 1);
    expect_fault(run, tagged(run, "#k", 2), "cannot take the record {carried=(int)1, <#k=2>}");
    run = snet_start(&snet_net_same, 1);
    expect_fault(run, with(with(snet_record_new(run), "v", 1), "", 2), "cannot take a pushed record");
}

static void wrong_requests_are_refused(void)
{
    assert(!snet_start(NULL, 1) && !snet_start(&snet_net_same, -1) && !snet_start(&snet_net_same, 1025));
    snet_t *run = snet_start(&snet_net_same, 1);
    snet_close(run);
    assert(snet_push(run, with(snet_record_new(run), "v", 1)) == -1);
    finish(run);
    snet_free(NULL);
    snet_record_free(NULL);
}

static int threads(void)
{
    int count = 0;
    DIR *tasks = opendir("/proc/self/task");
    for (struct dirent *task; (task = readdir(tasks));) count += task->d_name[0] != '.';
    closedir(tasks);
#ifdef SNET_UNDER_TSAN
    /* The sanitizer has a thread of its own. */
    count--;
#endif
    return count;
}

static void freeing_in_mid_run(void)
{
    const snet_net_t *nets[] = {&snet_net_flooded, &snet_net_spin, &snet_net_circle};
    for (int round = 0; round < 6; round++) {
        snet_t *run = snet_start(nets[round % 3], 1 + round % 2);
        const char *label = round % 3 ? "n" : "count";
        for (int i = 0; i < 4; i++) snet_push(run, with(tagged(run, label, records), "carried", i));
        if (round == 0) snet_record_free(snet_pull(run));
        for (int i = 0; i < round; i++) sched_yield();
        snet_free(run);
    }

    snet_t *run = snet_start(&snet_net_pairs, 2);
    for (int i = 0; i < records; i++) snet_push(run, with(tagged(run, "k", i % 50), i % 7 ? "v" : "w", i));
    snet_record_free(snet_pull(run));
    snet_free(run);
    snet_free(snet_start(&snet_net_same, 0));
    /* The kernel may list a thread for a moment after it has been joined. */
    while (threads() > 1) sched_yield();
}

static void no_handler_is_installed(void)
{
    struct sigaction action;
    snet_t *run = snet_start(&snet_net_same, 1);
    for (int signal = 1; signal < 32; signal++) {
        assert(sigaction(signal, NULL, &action) == 0 || signal == SIGKILL || signal == SIGSTOP);
        assert(action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN);
    }
    finish(run);
}

void scenarios(int n)
{
    records = n;
    all_pushes_first();
    several_runs_at_once();
    many_threads_at_each_end();
    one_network_feeds_another_a_record_at_a_time();
    a_pull_that_does_not_wait();
    labels_are_listed_and_outlive_the_run();
    the_host_outlives_faults();
    wrong_requests_are_refused();
    freeing_in_mid_run();
    no_handler_is_installed();
    puts("done");
}
