/* Usage: host WORKERS STEP...
   A step is `flush` or `close`, after which it prints the results, or a number to push as <i>. */
#include <snet.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

extern const snet_net_t snet_net_top;

static void print(snet_record_t *record)
{
    int s;
    if (!snet_get_tag(record, "s", &s)) abort();
    printf("%d\n", s);
    snet_record_free(record);
}

int main(int argc, char **argv)
{
    snet_t *run = snet_start(&snet_net_top, atoi(argv[1]));
    snet_record_t *record;
    for (int step = 2; step < argc; step++) {
        if (!strcmp(argv[step], "flush")) {
            printf("flush %d\n", snet_flush(run));
            while ((record = snet_try_pull(run, NULL))) print(record);
        } else if (!strcmp(argv[step], "close")) {
            snet_close(run);
            puts("close");
            while ((record = snet_pull(run))) print(record);
        } else {
            record = snet_record_new(run);
            snet_set_tag(record, "i", atoi(argv[step]));
            snet_push(run, record);
        }
    }
    snet_free(run);
    return 0;
}
