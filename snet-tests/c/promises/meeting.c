#include "meeting.h"

#include <stdatomic.h>
#include <unistd.h>

static atomic_int arrivals, visitors[4];

void meeting_await(int party)
{
    arrivals++;
    while (arrivals < party) usleep(200);
}

int meeting_visit(int room)
{
    int present = ++visitors[room];
    usleep(3000);
    visitors[room]--;
    return present;
}
