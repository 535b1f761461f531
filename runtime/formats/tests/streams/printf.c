/* Reads a float, a double and a long double in turn, and prints them as XML fields hold them. */
#include <stdio.h>
#include <stdlib.h>

int main(void)
{
    float f;
    double d;
    long double l;
    while (fread(&f, sizeof f, 1, stdin) && fread(&d, sizeof d, 1, stdin) && fread(&l, sizeof l, 1, stdin)) {
        char fixed[100];
        snprintf(fixed, sizeof fixed, "%.32f", f);
        printf(strtof(fixed, NULL) == f ? "(float)%.32f\n" : "(float)%.32e\n", f);
        printf("(double)%.32e\n(long double)%.32Le\n", d, l);
    }
    return 0;
}
