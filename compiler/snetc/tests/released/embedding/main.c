#include <stdio.h>
#include <snet.h>

extern const snet_net_t snet_net_collatz;

int main(void)
{
    snet_t *run = snet_start(&snet_net_collatz, 0);
    if (!run) {
        fputs("cannot start the network\n", stderr);
        return 1;
    }
    for (int n = 1; n <= 10000; n++) {
        snet_record_t *record = snet_record_new(run);
        snet_set_tag(record, "n", n);
        if (snet_push(run, record) != 0) break;
    }
    snet_close(run);

    int longest = -1, steps, start = 0;
    for (snet_record_t *record; (record = snet_pull(run)); snet_record_free(record)) {
        if (snet_get_tag(record, "steps", &steps) && steps > longest) {
            longest = steps;
            snet_get_tag(record, "start", &start);
        }
    }

    int failed = snet_error(run) != NULL;
    if (failed) fprintf(stderr, "%s\n", snet_error(run));
    else        printf("%d takes %d steps\n", start, longest);
    snet_free(run);
    return failed;
}
