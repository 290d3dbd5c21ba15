/* What a binary's counts say about its instructions: how often each ran, and which called what. */
#pragma once

#include "binary/code.h"
#include "gen/tally.h"
#include "profile/profile.h"

/* A taken branch to the start of an extent. */
struct pgo_call {
    const struct pgo_listing *caller; /* NULL if the branch is not an instruction of a known function */
    uint32_t instruction;
    const struct pgo_listing *callee;
    uint64_t count;
};

struct pgo_execution {
    struct pgo_code *code;
    /* The instructions of all listings, numbered through; listing i starts at `firsts[i]`. */
    size_t *firsts;
    uint64_t *counts;
    uint32_t *first_stretches; /* likewise; a stretch may run on into the next listing */
    /* For each listing: its function has run, so an instruction with a count of 0 is cold rather than
     * unknown. */
    bool *has_run;
    PGO_VECTOR(struct pgo_call) calls;
};

/* Reads just the code that has counts, and adds to `tally->ranges`. Without traces, it estimates from the
 * hits. pgo_execution_deinit() must follow, even after a failure. */
struct pgo_error *pgo_execution_init(struct pgo_execution *execution, const struct pgo_binary *binary,
                                     const struct pgo_counts *counts, enum pgo_detail detail,
                                     const struct pgo_parallel *parallel, struct pgo_gen_tally *tally);
void pgo_execution_deinit(struct pgo_execution *execution);

/* The parts of that, for those who count by themselves. */

/* An offset of the counts, resolved. */
struct pgo_place {
    uint64_t vaddr; /* 0 outside the binary's own code */
    const struct pgo_extent *extent;
};

/* It is quicker if it lies in the extent `nearby`, which may be NULL. */
struct pgo_place pgo_place_at(const struct pgo_binary *binary, uint32_t offset,
                              const struct pgo_extent *nearby);

/* `marks` has an item for each of the binary's extents. */
static inline void pgo_place_mark(const struct pgo_binary *binary, struct pgo_place place, bool *marks) {
    if (place.extent)
        marks[place.extent - binary->extents.at] = true;
}

/* Reads the whole of each function that has a marked extent, with counts of 0. */
struct pgo_error *pgo_execution_init_blank(struct pgo_execution *execution, const struct pgo_binary *binary,
                                           bool *marks, enum pgo_detail detail,
                                           const struct pgo_parallel *parallel);

/* An instruction, or none if `listing` is NULL. */
struct pgo_spot {
    const struct pgo_listing *listing;
    uint32_t index;
};

struct pgo_spot pgo_execution_find(const struct pgo_execution *execution, struct pgo_place place);

static inline size_t pgo_execution_number(const struct pgo_execution *execution, struct pgo_spot spot) {
    return execution->firsts[spot.listing - execution->code->listings] + spot.index;
}

/* Judges the range from `first` to `last`, and if it is to be used finds its ends. */
enum pgo_range_fate pgo_execution_find_range(const struct pgo_execution *execution, struct pgo_place first,
                                             struct pgo_place last, struct pgo_spot ends[2]);
