#include <stdlib.h>

void scenarios(int n);

int main(int argc, char **argv)
{
    scenarios(atoi(argv[argc - 1]));
    return 0;
}
