/* Usage: sequential n */
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    if (argc != 2) return 2;
    int n = atoi(argv[1]);
    while (n > 0) n--;
    printf("{<done=%d>}\n", n);
    return 0;
}
