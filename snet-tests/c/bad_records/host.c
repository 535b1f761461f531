/* Pushes {<n=2>}, {<n=3>}, {<#k=1>}, a label that is not UTF-8 and {<n=4>} into the net `top`, and prints
   what each call gives. With an argument, it asks the run to keep going. */
#include <snet.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

extern const snet_net_t snet_net_top;

int main(int argc, char **argv)
{
    static const struct { const char *label; int value; } tags[] = {
        {"n", 2}, {"n", 3}, {"#k", 1}, {"\xff", 0}, {"n", 4},
    };
    snet_t *run = snet_start(&snet_net_top, 2);
    (void)argv;
    /* An initialiser box has time to fail before the host has said what it wants. */
    usleep(100000);
    if (argc > 1) printf("keep going %d\n", snet_keep_going(run));
    for (size_t i = 0; i < sizeof tags / sizeof *tags; i++) {
        snet_record_t *record = snet_record_new(run);
        snet_set_tag(record, tags[i].label, tags[i].value);
        if (snet_push(run, record)) printf("push %zu failed\n", i + 1);
    }
    snet_close(run);
    for (snet_record_t *record; (record = snet_pull(run)); snet_record_free(record)) {
        int n = 0;
        snet_get_tag(record, "n", &n);
        printf("result %d\n", n);
    }
    for (char *fault; (fault = snet_next_fault(run)); free(fault)) puts(fault);
    if (snet_error(run)) {
        fprintf(stderr, "%s\n", snet_error(run));
        printf("keep going %d\n", snet_keep_going(run));
    }
    snet_free(run);
    return 0;
}
