/* Pushes tags of each type into `step`, and prints what each accessor makes of the results. */
#include <stdio.h>

#include "snet.h"

extern const snet_net_t snet_net_top;

static void show(const snet_record_t *record, const char *label)
{
    int as_int;
    long as_long;
    double as_double;
    printf("%s", label);
    if (snet_get_tag(record, label, &as_int)) printf(" int %d", as_int);
    if (snet_get_tag_long(record, label, &as_long)) printf(" long %ld", as_long);
    if (snet_get_tag_double(record, label, &as_double)) printf(" double %g", as_double);
    printf("\n");
}

int main(void)
{
    snet_t *run = snet_start(&snet_net_top, 2);
    for (int push = 0; push < 2; push++) {
        snet_record_t *record = snet_record_new(run);
        snet_set_tag_long(record, "k", 5000000000);
        snet_set_tag(record, "x", 3);
        snet_set_tag_double(record, "n", push ? 2.5 : 2.0);
        snet_set_tag_double(record, "other", 0.25);
        printf("push %d\n", snet_push(run, record));
    }
    for (snet_record_t *record; (record = snet_pull(run)); snet_record_free(record)) {
        show(record, "k");
        show(record, "x");
        show(record, "n");
        show(record, "other");
    }
    printf("%s\n", snet_error(run));
    snet_free(run);
    return 0;
}
