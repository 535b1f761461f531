/* Usage: measure REPORT PROGRAM [ARGUMENT ...]
   Runs the program and writes its wall time in nanoseconds and its peak memory in KiB to REPORT.
   Linux counts the memory of the process that forked into a child's peak, so a large test process
   cannot measure its own children. */
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static long now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000 + time.tv_nsec;
}

int main(int argc, char **argv)
{
    if (argc < 3) return 2;
    long start = now();
    pid_t child = fork();
    if (child == 0) {
        /* The alarm that ends a hung run rings in this process's parent. */
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        execvp(argv[2], argv + 2);
        perror(argv[2]);
        _exit(127);
    }
    int status;
    struct rusage usage;
    if (child < 0 || wait4(child, &status, 0, &usage) < 0) return 126;
    long time = now() - start;
    FILE *report = fopen(argv[1], "w");
    if (!report) return 126;
    fprintf(report, "%ld %ld", time, usage.ru_maxrss);
    fclose(report);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
