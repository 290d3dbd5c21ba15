/* A profile for BOLT: counts on the machine code of one binary.
 *
 * It has one of two forms, and only the binary can turn one into the other. fdata knows offsets within
 * functions. YAML knows numbered blocks, and a hash of each function. Counts saturate. */
#pragma once

#include "base/guard.h"
#include "base/names.h"
#include "base/vector.h"

enum pgo_bolt_form { PGO_BOLT_FDATA, PGO_BOLT_YAML };

/* What fdata calls the code that has no symbol. */
#define PGO_BOLT_UNKNOWN "[unknown]"

/* The fdata form. */

struct pgo_bolt_place {
    const struct pgo_name *name; /* as BOLT spells it, without escapes: "f", "f/1" or "f/file.c/1" */
    uint64_t offset;
    bool is_symbol;
};

/* A jump, a fall-through, a call or a return that leaves a function's offset `from`. Among a function's
 * `accesses` it is a load or a store there, and `to` is data. */
struct pgo_bolt_branch {
    uint64_t from;
    struct pgo_bolt_place to;
    uint64_t count, mispredicts;
};

struct pgo_bolt_sample {
    uint64_t offset, count;
};

typedef PGO_VECTOR(struct pgo_bolt_branch) pgo_bolt_branches;

/* The YAML form. */

struct pgo_bolt_call {
    uint32_t offset;    /* in the block */
    uint32_t callee_id; /* 0 if it is unknown; the profile need not list that function */
    uint32_t entry;     /* `disc`: which of the callee's entry points */
    uint64_t count, mispredicts;
    struct pgo_bolt_call_probe {
        uint32_t index, node;
        bool is_indirect;
    } probe; /* see `probe_table` */
};

struct pgo_bolt_edge {
    uint32_t to; /* a block's index */
    uint64_t count, mispredicts;
};

struct pgo_bolt_block {
    uint32_t index, instruction_count;
    uint64_t hash; /* or 0 */
    uint64_t executions, events;
    PGO_VECTOR(struct pgo_bolt_call) calls;
    PGO_VECTOR(struct pgo_bolt_edge) successors; /* in the order given: BOLT puts the taken one first */
    const char *probes;                          /* see `probe_table` */
};

struct pgo_bolt_function {
    const struct pgo_name *name;
    bool is_symbol;      /* false for the place that fdata's branches from unknown code leave */
    uint64_t executions; /* YAML states them; for fdata, normalising sums the branches to offset 0 */

    /* fdata */
    pgo_bolt_branches branches;
    pgo_bolt_branches accesses;
    PGO_VECTOR(struct pgo_bolt_sample) samples;

    /* YAML */
    uint32_t id, block_count;
    uint64_t hash;
    uint64_t external_entries;
    PGO_VECTOR(struct pgo_bolt_block) blocks; /* cold ones may be left out */
    const char *inline_tree;                  /* see `probe_table` */
};

/* Strings live in the profile's arena, and NULL stands for an empty one. */
struct pgo_bolt_header {
    enum pgo_bolt_form form;
    bool has_branches;  /* otherwise it has plain samples: `no_lbr` in fdata, `sample` in YAML */
    const char *events; /* what was sampled */

    /* fdata */
    bool is_translated; /* `boltedcollection`: recorded on BOLT's output, and mapped back to its input */

    /* YAML */
    const char *binary_name, *build_id, *origin;
    bool has_memory_events;
    bool is_dfs_order;  /* blocks are numbered by a depth-first walk, not by address */
    bool uses_std_hash; /* hashes come from the C++ library that BOLT was built with, not from XXH3 */
    /* What BOLT notes about pseudo-probes is only passed on, as YAML in flow style. */
    const char *probe_table;
    const char *skipped_key; /* the first key of the file that has no place here */
};

typedef PGO_VECTOR(struct pgo_bolt_function *) pgo_bolt_functions;

struct pgo_bolt_profile {
    struct pgo_names *names; /* borrowed */
    struct pgo_arena arena;  /* holds the functions and their vectors: use PGO_PUSH_IN */
    struct pgo_bolt_header header;
    pgo_bolt_functions functions;
    GHashTable *index; /* private */
};

/* The header starts zeroed but for `form`, and `has_branches`, which is set. */
struct pgo_bolt_profile *pgo_bolt_profile_create(struct pgo_names *names, enum pgo_bolt_form form);
void pgo_bolt_profile_destroy(struct pgo_bolt_profile *profile);
PGO_DEFINE_OWNED(pgo_bolt_profile)

/* Makes the profile as it was when it was created. */
void pgo_bolt_profile_clear(struct pgo_bolt_profile *profile);

/* NULL if there is none. */
struct pgo_bolt_function *pgo_bolt_profile_find(const struct pgo_bolt_profile *profile,
                                                const struct pgo_name *name, bool is_symbol);

/* Finds the function, or adds an empty one. It never moves. */
struct pgo_bolt_function *pgo_bolt_profile_function(struct pgo_bolt_profile *profile,
                                                    const struct pgo_name *name, bool is_symbol);

/* Brings a profile that was filled in any order into the one that writers and readers keep: functions by name
 * (fdata) or id (YAML), records by offset, blocks by index, and records with equal keys summed.
 * In fdata, each symbol that a branch leads to becomes a function, if only to hold its executions. */
void pgo_bolt_profile_normalize(struct pgo_bolt_profile *profile);

/* Adds the blocks of `term`, times `weight`, to `sum`, which lives in `arena`. Both are normalised, and of
 * the same code. Callees' ids are copied as they are. */
void pgo_bolt_function_add(struct pgo_arena *arena, struct pgo_bolt_function *sum,
                           const struct pgo_bolt_function *term, uint64_t weight);

/* Takes over the blocks of `term`, in time linear in those alone, and leaves `sum` in need of normalising. */
void pgo_bolt_function_absorb(struct pgo_arena *arena, struct pgo_bolt_function *sum,
                              const struct pgo_bolt_function *term);

/* A copy of `text`, or NULL for none or an empty one. */
const char *pgo_bolt_string(struct pgo_arena *arena, const char *text);

static inline bool pgo_bolt_branch_is_local(const struct pgo_bolt_function *function,
                                            const struct pgo_bolt_branch *branch) {
    return branch->to.name == function->name && branch->to.is_symbol == function->is_symbol;
}

/* How hot a function is: the counts of the edges within it, as BOLT weighs it, or of its plain samples. */
uint64_t pgo_bolt_function_samples(const struct pgo_bolt_function *function);

/* The largest of its executions and the counts of its records. */
uint64_t pgo_bolt_function_max_count(const struct pgo_bolt_function *function);

bool pgo_bolt_profile_has_counts(const struct pgo_bolt_profile *profile);
