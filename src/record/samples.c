#include "record/samples.h"

/* A reader follows the calls and returns of a sample back from its call chain, and loses the rest of the
 * sample where it loses the trail. So samples with chains are as short as a processor's. */
enum { BRANCHES_PER_CHAIN = 32 };

/* No reader counts the code that ran between two samples. Were they all of one length, a loop whose laps
 * share a factor with it would lose the same code each time. */
static uint32_t choose_length(bool call_chains) {
    enum { LENGTHS = 4 };
    return (call_chains ? BRANCHES_PER_CHAIN : PGO_PERF_MAX_BRANCHES) - g_random_int_range(0, LENGTHS);
}

/* Code without frame pointers leads the walk to any word of memory, which must not get into the recording. */
static size_t list_callers(const struct pgo_space *space, const struct pgo_burst *burst, uint32_t frame,
                           uint64_t *return_addresses) {
    size_t count = 0;
    for (; frame != PGO_NO_FRAME && count < PGO_PERF_MAX_FRAMES - 1; frame = burst->frames[frame].caller) {
        if (!pgo_space_is_code(space, burst->frames[frame].return_address))
            break;
        return_addresses[count++] = burst->frames[frame].return_address;
    }
    return count;
}

void pgo_write_burst(struct pgo_perf_writer *writer, struct pgo_perf_task task, const struct pgo_space *space,
                     const struct pgo_burst *burst, bool call_chains) {
    struct perf_branch_entry branches[PGO_PERF_MAX_BRANCHES];
    uint64_t return_addresses[PGO_PERF_MAX_FRAMES];
    for (uint32_t first = 0, length; first < burst->branch_count; first += length) {
        length = choose_length(call_chains);
        struct pgo_perf_stacks stacks = {branches, return_addresses, MIN(length, burst->branch_count - first),
                                         0};
        const struct pgo_taken_branch *newest = &burst->branches[first + stacks.branch_count - 1];
        for (size_t age = 0; age < stacks.branch_count; age++)
            branches[age] =
                (struct perf_branch_entry){.from = (newest - age)->from, .to = (newest - age)->to};
        if (call_chains)
            stacks.return_count = list_callers(space, burst, newest->frame, return_addresses);
        pgo_perf_write_sample(writer, task, &stacks);
    }
}
