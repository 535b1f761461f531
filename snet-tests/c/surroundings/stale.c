/* Starts the net `top` as a program, after adding VERSION_OFFSET to the version of its object. */
#include <stdint.h>
#include <stdlib.h>

#include "snet.h"

struct snet_net {
    uint64_t version, rest[3];
};

extern const snet_net_t snet_net_top;
int snet_main(int argc, char **argv, const snet_net_t *net);

int main(int argc, char **argv)
{
    static snet_net_t net;
    int offset = atoi(getenv("VERSION_OFFSET"));
    net = snet_net_top;
    net.version += offset;

    /* The embedding interface must refuse the same objects. */
    snet_t *run = snet_start(&net, 1);
    if ((run == NULL) != (offset != 0)) return 99;
    snet_free(run);
    return snet_main(argc, argv, &net);
}
