/* Runs the scenarios of each library that is named before the number, and then unloads them. */
#include <assert.h>
#include <dlfcn.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    void *libraries[8];
    for (int i = 1; i < argc - 1; i++) {
        libraries[i] = dlopen(argv[i], RTLD_NOW | RTLD_GLOBAL);
        assert(libraries[i]);
        ((void (*)(int))dlsym(libraries[i], "scenarios"))(atoi(argv[argc - 1]));
    }
    for (int i = 1; i < argc - 1; i++) assert(dlclose(libraries[i]) == 0);
    return 0;
}
