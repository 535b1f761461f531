#include <stdio.h>
#include <snet.h>

extern const snet_net_t snet_net_dividing;

int main(void)
{
    for (int by = 0; by < 2; by++) {
        snet_t *run = snet_start(&snet_net_dividing, 2);
        snet_record_t *record = snet_record_new(run);
        snet_set_field(record, "v", C4SNetCreate(CTYPE_int, 1, &by));
        snet_set_tag(record, "by", by);
        snet_push(run, record);
        record = snet_pull(run);
        puts(record ? "divided" : snet_error(run));
        snet_record_free(record);
        snet_free(run);
    }
    return 0;
}
