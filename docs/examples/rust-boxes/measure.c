#include <C4SNet.h>

void *measure(void *hnd, c4snet_data_t *word)
{
    C4SNetOut(hnd, 1, word, (int)C4SNetArraySize(word));
    return hnd;
}
