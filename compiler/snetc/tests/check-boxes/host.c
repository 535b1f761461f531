/* Runs `misusing` once for each argument, which is a `<how>`, and prints each run's error. */
#include <signal.h>
#include <snet.h>
#include <stdio.h>
#include <stdlib.h>

extern const snet_net_t snet_net_misusing;

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        snet_t *run = snet_start(&snet_net_misusing, 2);
        snet_record_t *record = snet_record_new(run);
        snet_set_field(record, "v", C4SNetCreate(CTYPE_int, 1, &i));
        snet_set_tag(record, "how", atoi(argv[i]));
        snet_push(run, record);
        snet_close(run);
        while ((record = snet_pull(run))) snet_record_free(record);
        puts(snet_error(run) ? snet_error(run) : "no error");
        snet_free(run);
    }
    /* No handler may outlast the runs. */
    return signal(SIGSEGV, SIG_DFL) != SIG_DFL;
}
