/* Pushes a record whose last label has no valid name, while other threads push good records. Prints
   how many results have any label but their own. The net `top` must pass all records through. */
#include <pthread.h>
#include <stdio.h>

#include "snet.h"

enum { ROUNDS = 1000, PUSHERS = 3 };

extern const snet_net_t snet_net_top;

static void *push_until_the_fault(void *run)
{
    snet_record_t *record;
    do {
        record = snet_record_new(run);
        snet_set_tag(record, "n", 1);
    } while (snet_push(run, record) == 0);
    return NULL;
}

int main(void)
{
    int spoilt = 0;
    for (int round = 0; round < ROUNDS; round++) {
        snet_t *run = snet_start(&snet_net_top, 1);
        pthread_t pushers[PUSHERS];
        for (int i = 0; i < PUSHERS; i++) pthread_create(&pushers[i], NULL, push_until_the_fault, run);

        snet_record_t *record = snet_record_new(run);
        snet_set_tag(record, "known", 2);
        snet_set_field(record, "unknown", C4SNetCreate(CTYPE_int, 1, &round));
        snet_set_tag(record, "<bad", 3);
        snet_record_free(snet_pull(run));
        if (snet_push(run, record) == 0) return 2;

        for (int i = 0; i < PUSHERS; i++) pthread_join(pushers[i], NULL);
        while ((record = snet_pull(run))) {
            spoilt += snet_label_count(record) != 1;
            snet_record_free(record);
        }
        if (round == 0) fprintf(stderr, "%s\n", snet_error(run));
        snet_free(run);
    }
    printf("%d\n", spoilt);
    return 0;
}
