/* Starts runs of one network with right and wrong parameters. Two of them share a field and overlap. */
#include <snet.h>
#include <stdio.h>

extern const snet_net_t snet_net_top;

static snet_t *start(const char *tag, double value, c4snet_data_t *word)
{
    snet_record_t *parameters = snet_record_new(NULL);
    snet_set_tag_double(parameters, tag, value);
    snet_set_field(parameters, "word", word);
    snet_t *run = snet_start_with(&snet_net_top, 2, parameters);
    if (!run) puts(snet_error(NULL));
    return run;
}

/* Reads a result after its run has been freed. */
static void finish(snet_t *run)
{
    snet_record_t *record = snet_record_new(run);
    snet_set_tag(record, "n", 3);
    snet_push(run, record);
    snet_close(run);
    record = snet_pull(run);
    snet_free(run);
    int n;
    c4snet_data_t *said = snet_get_field(record, "said");
    snet_get_tag(record, "n", &n);
    printf("%d %.*s\n", n, (int)C4SNetArraySize(said), (char *)C4SNetGetData(said));
    snet_record_free(record);
}

int main(void)
{
    c4snet_data_t *word = C4SNetString("hello", 5);
    snet_t *first = start("level", 100, C4SNetShallowCopy(word)), *second = start("records", 1, word);
    finish(first);
    finish(second);
    if (!snet_start(&snet_net_top, 1)) puts(snet_error(NULL));
    start("level", 0.5, NULL);
    start("levl", 1, NULL);
    start("records", -1, NULL);
    return 0;
}
