/* Columns, limited results, shapes and forks, with a network that adds 1 to <n>. */
#include <assert.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include <snet.h>

extern const snet_net_t snet_net_columns;

enum { COUNT = 5000 };
static const snet_column_t N = {"n", SNET_COLUMN_LONG}, V = {"v", SNET_COLUMN_FIELD};
static long n[COUNT], m[COUNT];

static snet_record_t *numbered(int value)
{
    snet_record_t *record = snet_record_new(NULL);
    snet_set_tag(record, "n", value);
    return record;
}

static void tags_keep_their_order_up_to_a_fault(void)
{
    snet_t *run = snet_start(&snet_net_columns, 2);
    snet_columns_t *columns = snet_columns_new(run, 1, &N);
    for (int at = 0; at < COUNT; at++) n[at] = at == COUNT - 2 ? LONG_MAX : -at;
    assert(snet_push_columns(columns, COUNT, (void *[]){n}, NULL) == -1);
    ptrdiff_t pulled = 0, got;
    while ((got = snet_pull_columns(columns, 777, (void *[]){m}, NULL)) > 0)
        for (int at = 0; at < got; at++) assert(m[at] == 1 - pulled++);
    assert(got == 0 && pulled == COUNT - 2 && strstr(snet_error(run), "tag long"));
    assert(!snet_columns_new(run, 2, (snet_column_t[]){N, N}) && strstr(snet_error(NULL), "`<n>` has two columns"));
    snet_columns_free(columns);
    snet_free(run);
}

static void fields_and_lacking_labels(void)
{
    snet_t *run = snet_start(&snet_net_columns, 2);
    snet_columns_t *both = snet_columns_new(run, 2, (snet_column_t[]){N, V}), *tag = snet_columns_new(run, 1, &N);
    c4snet_data_t *v[] = {C4SNetAllocShaped(CTYPE_int, 2, (size_t[]){2, 3}, NULL), NULL, C4SNetString("x", 1)};
    unsigned char has[] = {1, 0, 1};
    void *values[] = {n, v};
    assert(snet_push_columns(both, 3, values, (unsigned char *[]){NULL, has}) == 0);
    snet_close(run);
    assert(snet_pull_columns(tag, 3, values, NULL) == -1);
    assert(snet_pull_columns(both, 3, values, NULL) == 1 && C4SNetRank(v[0]) == 2 && C4SNetExtent(v[0], 1) == 3);
    c4snet_data_t *matrix = v[0];
    assert(snet_pull_columns(both, 3, values, NULL) == -1);
    assert(snet_pull_columns(both, 1, values, (unsigned char *[]){NULL, has}) == 1 && !has[0] && !v[0]);
    assert(snet_pull_columns(both, 3, (void *[]){n, NULL}, NULL) == 1);
    assert(snet_push_columns(both, 1, (void *[]){n, &matrix}, NULL) == -1);
    snet_columns_free(both);
    snet_columns_free(tag);
    snet_free(run);
}

static void limited_results_fill_the_network(void)
{
    snet_t *run = snet_start(&snet_net_columns, 2);
    snet_limit_results(run);
    assert(snet_wait(run, 1) == 0);
    while (snet_push_nowait(run, numbered(1)) == 0) {}
    assert(snet_wait(run, -1) == 1);
    snet_cancel(run);
    snet_wait_for_room(run);
    assert(snet_push(run, numbered(1)) == -1 && !snet_error(run));
    snet_fail(run, "enough");
    assert(!strcmp(snet_error(run), "enough"));
    snet_free(run);
}

static void a_forked_child_finds_the_run_failed(void)
{
    snet_t *run = snet_start(&snet_net_columns, 2);
    assert(snet_push(run, numbered(1)) == 0);
    if (fork() == 0) {
        assert(snet_push(run, numbered(2)) == -1 && snet_flush(run) == -1 && !snet_pull(run));
        assert(strstr(snet_error(run), "parent process"));
        snet_close(run);
        snet_free(run);
        fields_and_lacking_labels();
        _exit(0);
    }
    int status, value;
    snet_record_t *result = snet_pull(run);
    assert(wait(&status) > 0 && status == 0 && snet_get_tag(result, "n", &value) && value == 2);
    snet_record_free(result);
    snet_free(run);
}

int main(int argc, char **argv)
{
    if (argc > 1 && !strcmp(argv[1], "fork")) return a_forked_child_finds_the_run_failed(), 0;
    tags_keep_their_order_up_to_a_fault();
    fields_and_lacking_labels();
    limited_results_fill_the_network();
    return 0;
}
