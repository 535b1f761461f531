#include <dlfcn.h>
#include <stdio.h>
#include <snet.h>

extern const snet_net_t snet_net_scale;

static void send_ten(snet_t *run)
{
    snet_record_t *record = snet_record_new(run);
    snet_set_tag(record, "n", 10);
    if (snet_push(run, record) != 0 || !(record = snet_pull(run))) return;
    int n;
    if (snet_get_tag(record, "n", &n)) printf("10 gives %d\n", n);
    snet_record_free(record);
}

int main(void)
{
    snet_t *run = snet_start(&snet_net_scale, 0);
    if (!run) return 1;
    send_ten(run);

    void *library = dlopen("./thrice.so", RTLD_NOW);
    int failed = !library || snet_replace(run, "multiply", dlsym(library, "multiply")) != 0;
    if (failed) fprintf(stderr, "%s\n", library ? snet_error(NULL) : dlerror());
    else        send_ten(run);

    snet_free(run);
    return failed;
}
