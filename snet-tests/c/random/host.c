/* Usage: host SYMBOL WORKERS [LABEL ...]
   Runs one of the many networks linked with it, since a link costs more than compiling and running
   a network does. Reads and writes the text format, with int scalars for fields. The labels are
   those to look for on output, in order, as `f`, `<t` or `<#b`. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <snet.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static snet_record_t *parse(snet_t *run, char *line)
{
    snet_record_t *record = snet_record_new(run);
    for (char *item = strtok(line, "{}, \n"); item; item = strtok(NULL, "{}, \n")) {
        char label[64];
        int value;
        if (sscanf(item, "<%63[^=]=%d", label, &value) == 2)
            snet_set_tag(record, label, value);
        else if (sscanf(item, "%63[^=]=(int)%d", label, &value) == 2)
            snet_set_field(record, label, C4SNetCreate(CTYPE_int, 1, &value));
        else
            abort();
    }
    return record;
}

static void print(const snet_record_t *record, char **labels)
{
    const char *comma = "";
    putchar('{');
    for (; *labels; labels++) {
        c4snet_data_t *field;
        int value;
        if (**labels == '<' && snet_get_tag(record, *labels + 1, &value))
            printf("%s%s=%d>", comma, *labels, value);
        else if (**labels != '<' && (field = snet_get_field(record, *labels)))
            printf("%s%s=(int)%d", comma, *labels, *(int *)C4SNetGetData(field));
        else
            continue;
        comma = ", ";
    }
    puts("}");
}

int main(int argc, char **argv)
{
    const snet_net_t *net = argc < 3 ? NULL : dlsym(RTLD_DEFAULT, argv[1]);
    snet_t *run = net ? snet_start(net, atoi(argv[2])) : NULL;
    if (!run) return 2;
    char line[4096];
    int failed = 0;
    while (fgets(line, sizeof line, stdin)) failed |= snet_push(run, parse(run, line)) != 0;
    snet_close(run);
    for (snet_record_t *record; (record = snet_pull(run)); snet_record_free(record))
        print(record, argv + 3);
    if (snet_error(run)) {
        fprintf(stderr, "%s\n", snet_error(run));
        failed = 1;
    }
    snet_free(run);
    return failed;
}
