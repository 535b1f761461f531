// Clocks many modules side by side, each in a lane of the arrays of the module `bench`.
//
// Standard input has, for each lane: its numbers of input and output tags, the percentages of cycles in which its
// source and its sink stall, whether its sink waits for `valid`, its number of transfers, and those. A transfer is
// `last`, and then a presence bit and a value for each tag. One with RESET in place of `last` resets the module, once
// that has ended each stream whose `last` it has taken, or has stopped.
// Each line of output is a lane, a clock cycle and an event.

#include <algorithm>
#include <cstdint>
#include <deque>
#include <iostream>
#include <random>
#include <vector>

#include "Vbench.h"

using Transfer = std::vector<uint64_t>;

constexpr uint64_t RESET = 2;
// A module is watched for so many cycles after a fault, before a reset.
constexpr unsigned STOPPED_CYCLES = 30;

struct Lane {
    size_t first_input, inputs, first_output, outputs;
    unsigned source_stalls, sink_stalls;
    bool sink_waits;
    std::deque<Transfer> transfers;
    // The streams that have ended at the input, but not at the output.
    size_t streams = 0;
    // For how many cycles `fault` has been high, and what `overflow` and `cause` were in the first.
    unsigned stopped = 0;
    std::pair<bool, uint32_t> reason;
    // What the module offered in the last cycle, if the sink refused it.
    Transfer refused;
    bool is_taken = false;

    bool is_busy() const { return stopped ? stopped < STOPPED_CYCLES : streams > 0 || !transfers.empty(); }
};

// The run ends if no lane has a transfer for so many cycles.
constexpr unsigned QUIET_CYCLES = 4000;

static std::mt19937_64 random_bits;

static std::vector<Lane> read_lanes()
{
    std::vector<Lane> lanes;
    size_t inputs = 0, outputs = 0, count;
    for (Lane lane; std::cin >> lane.inputs >> lane.outputs >> lane.source_stalls >> lane.sink_stalls
                             >> lane.sink_waits >> count; lane = {}) {
        lane.first_input = inputs;
        lane.first_output = outputs;
        inputs += lane.inputs;
        outputs += lane.outputs;
        lane.transfers.assign(count, Transfer(1 + 2 * lane.inputs));
        for (Transfer &transfer : lane.transfers)
            for (uint64_t &word : transfer) std::cin >> word;
        lanes.push_back(lane);
    }
    return lanes;
}

// Returns whether a reset is due, and then drops the transfers up to it.
static bool takes_reset(Lane &lane)
{
    auto &all = lane.transfers;
    const auto reset = std::find_if(all.begin(), all.end(), [](const Transfer &it) { return it[0] == RESET; });
    const bool is_due = lane.stopped ? lane.stopped >= STOPPED_CYCLES : reset == all.begin() && lane.streams == 0;
    if (reset == all.end() || !is_due) return false;
    all.erase(all.begin(), reset + 1);
    lane.streams = lane.stopped = 0;
    lane.refused.clear();
    return true;
}

// Every wire that has no meaning in this cycle gets noise.
static void drive(Vbench &top, size_t index, Lane &lane)
{
    top.rst[index] = takes_reset(lane);
    const bool may_take = !lane.sink_waits || !lane.refused.empty();
    top.out_ready[index] = may_take && random_bits() % 100 >= lane.sink_stalls;
    if (top.in_valid[index] && !lane.is_taken && !top.rst[index]) return;
    const bool has_transfer = !lane.transfers.empty() && lane.transfers.front()[0] != RESET;
    const bool is_valid = has_transfer && random_bits() % 100 >= lane.source_stalls;
    auto word = [&](size_t at) { return is_valid ? lane.transfers.front()[at] : random_bits(); };
    top.in_valid[index] = is_valid;
    top.in_last[index] = word(0) & 1;
    for (size_t i = 0; i < lane.inputs; i++) {
        const bool is_present = word(1 + 2 * i) & 1;
        top.in_present[lane.first_input + i] = is_present;
        top.in_value[lane.first_input + i] = is_present ? word(2 + 2 * i) : random_bits();
    }
}

// Returns whether the lane has a transfer.
static bool observe(const Vbench &top, size_t index, Lane &lane, unsigned cycle)
{
    auto event = [&]() -> std::ostream & { return std::cout << index << ' ' << cycle << ' '; };
    if (top.rst[index]) {
        event() << "reset\n";
    } else if (top.fault[index] || lane.stopped) {
        const std::pair<bool, uint32_t> reason(top.overflow[index], top.cause[index]);
        if (lane.stopped++ == 0) {
            lane.reason = reason;
            event() << (reason.first ? "overflow " : "fault ") << reason.second << '\n';
        }
        if (!top.fault[index] || reason != lane.reason) event() << "forgets\n";
        if (top.in_ready[index] || top.out_valid[index]) event() << "continues\n";
    } else if (top.overflow[index] || top.cause[index]) {
        event() << "alarms\n";
    }
    lane.is_taken = top.in_valid[index] && top.in_ready[index];
    if (lane.is_taken) {
        lane.streams += lane.transfers.front()[0];
        lane.transfers.pop_front();
        event() << "in\n";
    }
    Transfer offered;
    if (top.out_valid[index]) {
        offered.push_back(top.out_last[index]);
        for (size_t i = lane.first_output; i < lane.first_output + lane.outputs; i++)
            offered.insert(offered.end(), {top.out_present[i], top.out_present[i] ? top.out_value[i] : 0});
    }
    if (!lane.refused.empty() && offered != lane.refused) event() << "unstable\n";
    const bool is_given = top.out_valid[index] && top.out_ready[index];
    lane.refused = is_given ? Transfer() : offered;
    if (is_given) {
        event() << "out";
        for (uint64_t word : offered) std::cout << ' ' << word;
        std::cout << '\n';
        lane.streams -= lane.streams > 0 && offered[0];
    }
    return lane.is_taken || is_given || top.rst[index];
}

int main()
{
    std::vector<Lane> lanes = read_lanes();
    VerilatedContext context;
    // Registers start with noise.
    context.randReset(2);
    context.randSeed(1);
    Vbench top(&context);
    auto set_clock = [&](bool level) { top.clk = level, top.eval(); };
    for (size_t i = 0; i < lanes.size(); i++) top.rst[i] = 1, top.in_valid[i] = 0;
    set_clock(false);
    set_clock(true);
    // Some cycles follow the end of the last stream, in which no module may give anything.
    for (unsigned cycle = 0, quiet = 0, idle = 0; quiet < QUIET_CYCLES && idle < 50; cycle++, quiet++, idle++) {
        for (size_t i = 0; i < lanes.size(); i++) drive(top, i, lanes[i]);
        set_clock(false);
        for (size_t i = 0; i < lanes.size(); i++) {
            const bool moves = observe(top, i, lanes[i], cycle);
            if (lanes[i].is_busy()) idle = 0;
            if (lanes[i].is_busy() && moves) quiet = 0;
        }
        set_clock(true);
    }
    top.final();
}
