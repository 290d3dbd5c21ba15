/* One of the two binaries, with counts on its code. Private to this folder. */
#pragma once

#include "binary/machine/program.h"
#include "match/graph.h"
#include "profile/bolt.h"

struct pgo_taken {
    uint64_t count, mispredicts;
};

struct pgo_call_count {
    uint32_t instruction;
    struct pgo_routine *callee; /* NULL if it is not known */
    uint32_t callee_offset;
    struct pgo_taken taken;
};

typedef PGO_VECTOR(struct pgo_call_count) pgo_call_counts;

/* The counts of a function that has blocks. */
struct pgo_traffic {
    uint64_t *blocks;        /* how often each ran, or its plain samples */
    struct pgo_taken *edges; /* by their numbers */
    pgo_call_counts calls;   /* by instruction */
};

/* Hashes of where an instruction comes from, which are 0 if it has no source in the new build. */
struct pgo_provenance {
    uint32_t place;   /* of its function, line and column */
    uint32_t inlined; /* the same with the calls that it was inlined through */
};

/* A function of a build. */
struct pgo_routine {
    const struct pgo_machine_function *function;
    struct pgo_traffic *traffic; /* NULL unless it has samples */
    uint64_t entries;            /* by the calls of the build's traffic */
    uint64_t other_entries;
    const struct pgo_routine *main_caller; /* has the hottest of those calls */
    struct pgo_routine *partner;           /* in the other build */
    bool is_renamed;
    bool is_aloof;                  /* see pgo_mark_aloof() */
    struct pgo_provenance *sources; /* for each instruction; see pgo_lines_trace() */
    struct pgo_graph *graph;        /* of an old one; see pgo_old_graph() */

    /* Of an old one: for each block, its place in the partner by the alignment; or NULL. */
    uint32_t *aligned;
    /* Of a new one with traffic: for each block, the one of the partner that it continues; or NULL. */
    uint32_t *origins;
    bool is_unchanged;
};

struct pgo_build {
    struct pgo_elf elf;
    struct pgo_machine_program *program;
    struct {
        struct pgo_routine *at;
        uint32_t len;
    } routines; /* like the program's functions */
};

/* `build` starts zeroed, and needs pgo_build_deinit() even after a failure. */
struct pgo_error *pgo_build_init(struct pgo_build *build, const char *path, struct pgo_names *names);
void pgo_build_deinit(struct pgo_build *build);

static inline uint32_t pgo_edge_count(const struct pgo_cfg *cfg) {
    return cfg->successors.firsts[cfg->block_count];
}

/* NULL for NULL. */
static inline struct pgo_routine *pgo_routine_of(const struct pgo_build *build,
                                                 const struct pgo_machine_function *function) {
    return function ? &build->routines.at[pgo_machine_index(build->program, function)] : NULL;
}

/* NULL if there is none. */
static inline struct pgo_routine *pgo_routine_named(const struct pgo_build *build,
                                                    const struct pgo_name *name) {
    return pgo_routine_of(build, pgo_machine_function_named(build->program, name));
}

/* NULL unless it has been read, and has blocks. */
static inline const struct pgo_machine_body *pgo_routine_body(const struct pgo_routine *routine) {
    return pgo_machine_graph(routine->function);
}

/* What a direct call or tail call in `caller` leads to, with no counts. */
struct pgo_call_count pgo_build_direct_call(const struct pgo_build *build, const struct pgo_routine *caller,
                                            uint32_t instruction);

/* Gives the routine traffic that is all zero, in place of any. */
struct pgo_traffic *pgo_routine_clear(struct pgo_routine *routine);

/* The counts of the calls that one instruction made. */
pgo_call_counts pgo_traffic_calls_at(const struct pgo_traffic *traffic, uint32_t instruction);

/* What a block adds to its function's samples: the counts of its edges, or its plain samples. */
uint64_t pgo_routine_block_samples(const struct pgo_routine *routine, uint32_t block, bool has_branches);

/* Sets each routine's `entries` and `main_caller`. */
void pgo_build_count_entries(const struct pgo_build *build);
