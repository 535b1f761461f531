// Clocks a network's module for `snetc run --target verilog`: PROGRAM STALL_PERCENT TIMEOUT_CYCLES.
// Transfers come on standard input and messages go to standard output, both as 64-bit words.

#include <poll.h>
#include <unistd.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <random>

#include "Vharness.h"

namespace {

struct Tag {
    uint64_t present, value;
};

struct Transfer {
    uint64_t last;
    Tag tags[INPUTS];
};

// The number beside END counts clock cycles, and the one beside FAULT is the cause.
enum Kind : uint64_t { RECORD, END, FAULT, TIMEOUT };

// Simulated time stands still while input is on its way, so that the count of cycles repeats. After PATIENCE_MS
// the clock runs on in bursts, which brings out the results of a slow source.
constexpr int PATIENCE_MS = 200;
constexpr unsigned BURST_CYCLES = 20000;

FILE *messages;

class Input {
    char bytes[64 * sizeof(Transfer)];
    size_t start = 0, end = 0;
    unsigned burst = 0;

public:
    // Returns false if no transfer has come in time. The program ends if snetc has gone.
    bool take(Transfer &transfer)
    {
        while (end - start < sizeof transfer) {
            if (burst > 0) {
                burst--;
                return false;
            }
            fflush(messages);
            pollfd source = {STDIN_FILENO, POLLIN, 0};
            if (poll(&source, 1, PATIENCE_MS) <= 0) {
                burst = BURST_CYCLES;
                continue;
            }
            memmove(bytes, bytes + start, end - start);
            end -= start;
            start = 0;
            ssize_t count = read(STDIN_FILENO, bytes + end, sizeof bytes - end);
            if (count <= 0) exit(EXIT_FAILURE);
            end += count;
        }
        memcpy(&transfer, bytes + start, sizeof transfer);
        start += sizeof transfer;
        return true;
    }
};

void tell(const Vharness &top, Kind kind, uint64_t number)
{
    uint64_t words[2 + 2 * OUTPUTS] = {kind, number};
    for (int i = 0; i < OUTPUTS; i++) {
        words[2 + 2 * i] = top.out_present[i];
        words[3 + 2 * i] = top.out_value[i];
    }
    fwrite(words, sizeof words, 1, messages);
}

void offer(Vharness &top, const Transfer &transfer)
{
    top.in_valid = 1;
    top.in_last = transfer.last;
    for (int i = 0; i < INPUTS; i++) {
        top.in_present[i] = transfer.tags[i].present;
        top.in_value[i] = transfer.tags[i].value;
    }
}

bool shows_record(const Vharness &top)
{
    for (int i = 0; i < OUTPUTS; i++)
        if (top.out_present[i]) return true;
    return !top.out_last;
}

void set_clock(Vharness &top, bool level)
{
    top.clk = level;
    top.eval();
}

void run(Vharness &top, unsigned stall, uint64_t timeout)
{
    std::minstd_rand random;
    auto stalls = [&] { return stall > 0 && random() % 100 < stall; };
    Input input;
    bool is_closed = false;
    for (uint64_t cycles = 1, waited = 0; !top.contextp()->gotFinish(); cycles++) {
        Transfer transfer;
        if (!top.in_valid && !is_closed && !stalls() && input.take(transfer)) {
            offer(top, transfer);
            is_closed = transfer.last;
        }
        top.out_ready = !stalls();
        set_clock(top, false);
        if (top.fault) return tell(top, FAULT, top.cause);
        const bool takes = top.in_valid && top.in_ready, gives = top.out_valid && top.out_ready;
        if (gives && shows_record(top)) tell(top, RECORD, 0);
        if (gives && top.out_last) return tell(top, END, cycles);
        if (takes || gives) waited = 0;
        else if ((top.in_valid || is_closed) && ++waited >= timeout) return tell(top, TIMEOUT, 0);
        if (cycles % BURST_CYCLES == 0) fflush(messages);
        set_clock(top, true);
        if (takes) top.in_valid = 0;
    }
}

} // namespace

int main(int argc, char **argv)
{
    // What the modules print goes to standard error.
    messages = fdopen(dup(STDOUT_FILENO), "w");
    if (argc != 3 || !messages || dup2(STDERR_FILENO, STDOUT_FILENO) < 0) return EXIT_FAILURE;
    setlinebuf(stdout);
    VerilatedContext context;
    Vharness top(&context);
    top.rst = 1;
    for (int edge = 0; edge < 8; edge++) set_clock(top, edge % 2);
    top.rst = 0;
    run(top, strtoul(argv[1], nullptr, 10), strtoull(argv[2], nullptr, 10));
    top.final();
    return fclose(messages) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
