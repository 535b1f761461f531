/* Usage: host SYMBOL [WORKERS STRESS]... <INPUT
   Runs one of the many networks linked with it, since a link costs more than compiling and running
   a network does. Each pair of arguments is one run on the whole input. STRESS is the value of
   SNET_STRESS, or `-` for none. Records are in the text format, with int scalars and arrays for
   fields. src/random/host.rs reads the report of each run. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <snet.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_LABELS = 512, MAX_ELEMENTS = 128 };

/* Where observers write, in the working directory. */
static const char OBSERVED[] = "observed.xml";

/* Takes `(int)5` or `(int[2])5,6`. */
static c4snet_data_t *parse_field(char *text)
{
    int elements[MAX_ELEMENTS], size = 0;
    text = strchr(text, ')');
    do {
        if (size == MAX_ELEMENTS) abort();
        elements[size++] = strtol(text + 1, &text, 10);
    } while (text[0] == ',' && text[1]);
    return C4SNetCreate(CTYPE_int, size, elements);
}

static int is_double(const char *tag) { return !strncmp(tag, "nd", 2); }

static snet_record_t *parse(snet_t *run, char *line)
{
    snet_record_t *record = snet_record_new(run);
    for (char *item = strtok(line, "{} \n"); item; item = strtok(NULL, "{} \n")) {
        char *label = strsep(&item, "=");
        if (*label == '<' && is_double(label + 1))
            snet_set_tag_double(record, label + 1, atof(item));
        else if (*label == '<' && atol(item) != atoi(item))
            snet_set_tag_long(record, label + 1, atol(item));
        else if (*label == '<')
            snet_set_tag(record, label + 1, atoi(item));
        else
            snet_set_field(record, label, parse_field(item));
    }
    return record;
}

struct label {
    /* The spelling of a binding tag has a `#` before the name. */
    const char *spelling, *name;
    snet_label_kind_t kind;
};

static int compare_labels(const void *left, const void *right)
{
    const struct label *a = left, *b = right;
    int order = strcmp(a->name, b->name);
    return order ? order : (int)a->kind - (int)b->kind;
}

static void print_label(const snet_record_t *record, struct label label)
{
    if (label.kind != SNET_FIELD && is_double(label.spelling)) {
        /* C cannot print the shortest digits, so the reader of the report spells the bits. */
        union { double value; unsigned long bits; } both;
        if (!snet_get_tag_double(record, label.spelling, &both.value)) abort();
        printf("<%s=$%016lx>", label.spelling, both.bits);
        return;
    }
    if (label.kind != SNET_FIELD) {
        long value;
        if (!snet_get_tag_long(record, label.spelling, &value)) abort();
        printf("<%s=%ld>", label.spelling, value);
        return;
    }
    c4snet_data_t *field = snet_get_field(record, label.spelling);
    size_t size = C4SNetArraySize(field);
    if (C4SNetGetType(field) != CTYPE_int) abort();
    printf(size == 1 ? "%s=(int)" : "%s=(int[%zu])", label.spelling, size);
    for (size_t i = 0; i < size; i++) printf(i ? ",%d" : "%d", ((int *)C4SNetGetData(field))[i]);
}

/* Prints every label that the record has, in order, and frees the record. */
static void deliver(snet_record_t *record)
{
    struct label labels[MAX_LABELS];
    size_t count = snet_label_count(record);
    if (count > MAX_LABELS) abort();
    for (size_t i = 0; i < count; i++) {
        snet_label_kind_t kind;
        const char *spelling = snet_label(record, i, &kind);
        labels[i] = (struct label){spelling, spelling + (*spelling == '#'), kind};
    }
    qsort(labels, count, sizeof *labels, compare_labels);
    putchar('{');
    for (size_t i = 0; i < count; i++) {
        if (i) fputs(", ", stdout);
        print_label(record, labels[i]);
    }
    puts("}");
    snet_record_free(record);
}

/* Returns how many records the run accepted. If it `pauses`, results are pulled between pushes, and
   the input stalls now and then, so that workers go idle and a fault can close the input early. */
static int push_input(snet_t *run, int pauses)
{
    static char *line;
    static size_t capacity;
    int pushed = 0, accepted = 0, drained;
    rewind(stdin);
    for (; getline(&line, &capacity, stdin) > 0; pushed++) {
        if (snet_push(run, parse(run, line)) == 0 && accepted++ != pushed) {
            fputs("a push succeeded after one had failed\n", stderr);
            abort();
        }
        if (!pauses) continue;
        if (pushed == 2 || pushed == 8 || pushed % 256 == 40) usleep(50);
        for (snet_record_t *record; (record = snet_try_pull(run, &drained));) deliver(record);
    }
    return accepted;
}

static void print_observed(void)
{
    FILE *file = fopen(OBSERVED, "r");
    if (!file) return;
    char block[4096];
    for (size_t size; (size = fread(block, 1, sizeof block, file));) fwrite(block, 1, size, stdout);
    fclose(file);
}

/* The options come from the arguments, so a run that is repeated alone behaves alike. */
static void run_once(const snet_net_t *net, int workers, const char *stress)
{
    int is_stressed = strcmp(stress, "-") != 0;
    if (is_stressed) setenv("SNET_STRESS", stress, 1);
    else unsetenv("SNET_STRESS");
    unlink(OBSERVED);
    snet_t *run = snet_start(net, workers);
    if (!run) exit(2);
    int keeps_going = is_stressed && strtoul(stress, NULL, 10) & 2;
    if (keeps_going && snet_keep_going(run)) abort();
    int accepted = push_input(run, is_stressed && strtoul(stress, NULL, 10) % 2);
    snet_close(run);
    for (snet_record_t *record; (record = snet_pull(run));) deliver(record);
    printf("--- accepted\n%d\n--- fault\n%s\n", accepted, snet_error(run) ? snet_error(run) : "");
    if (keeps_going) puts("--- errors");
    for (char *fault; (fault = snet_next_fault(run)); free(fault)) puts(fault);
    snet_free(run);
    puts("--- observed");
    print_observed();
    puts("--- end");
    fflush(stdout);
}

int main(int argc, char **argv)
{
    const snet_net_t *net = argc < 2 ? NULL : dlsym(RTLD_DEFAULT, argv[1]);
    if (!net) return 2;
    for (int i = 2; i + 1 < argc; i += 2) run_once(net, atoi(argv[i]), argv[i + 1]);
    return 0;
}
