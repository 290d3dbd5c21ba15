/* A sample profile: the samples of each function, or of each calling context of each function. */
#pragma once

#include "base/buffer.h"
#include "base/guard.h"
#include "base/parallel.h"
#include "base/saturate.h"
#include "profile/samples.h"

/* The grain of a parallel loop that only looks at each function: fewer are not worth a thread. */
enum { PGO_FUNCTIONS_PER_WALK = 512 };

/* A call on the way to a function. */
struct pgo_frame {
    const struct pgo_name *caller;
    struct pgo_location call_site;
};

/* Outermost caller first. It is empty in a profile without contexts. */
struct pgo_context {
    const struct pgo_frame *at;
    uint32_t len;
};

struct pgo_function {
    struct pgo_context context;
    struct pgo_samples samples;
};

struct pgo_profile_traits {
    bool probes;           /* locations are pseudo-probes, and functions have checksums */
    bool flow_sensitive;   /* discriminators are whole, flow-sensitive ones */
    bool contexts;         /* every function stands for one calling context, even if that is empty */
    bool preinlined;       /* the attributes hold inlining decisions for the compiler to follow */
    bool partial;          /* a function without samples is unknown, not cold */
    bool unique_suffixes;  /* names that are known only by their hashes may end in ".__uniq.N" */
    bool unknown_sections; /* its file had more, which was skipped */
    /* 0 in a profile for LLVM. Otherwise names and discriminators are GCC's, and .afdo has this version. */
    uint8_t afdo_version;
};

/* Samples that a sum left out, because more were taken from another version of the same function. */
struct pgo_conflict {
    const struct pgo_name *name;
    uint64_t checksum, kept_checksum;
    uint64_t samples;
};

/* What a profile for GCC may say of a function besides its samples. */
struct pgo_tag {
    const struct pgo_name *function;
    const struct pgo_name *file; /* that defines it; NULL if not known */
    uint64_t first_run;          /* a time, by which GCC can order functions; 0 if not known */
};

typedef PGO_VECTOR(struct pgo_tag) pgo_tags;
typedef PGO_VECTOR(struct pgo_conflict) pgo_conflicts;
typedef PGO_VECTOR(struct pgo_function *) pgo_functions;
typedef PGO_VECTOR(const struct pgo_name *) pgo_name_list;

struct pgo_profile {
    struct pgo_names *names; /* borrowed */
    struct pgo_arena arena;
    struct pgo_profile_traits traits;
    pgo_functions functions; /* in no particular order */
    pgo_name_list symbols;   /* the symbol list, on the heap: any order, repeats allowed */
    pgo_tags tags;           /* on the heap: any order, repeats allowed */
    pgo_conflicts conflicts; /* of every sum that made this profile, on the heap */
    GHashTable *index;       /* private */
};

struct pgo_profile *pgo_profile_create(struct pgo_names *names);
void pgo_profile_destroy(struct pgo_profile *profile);
PGO_DEFINE_OWNED(pgo_profile)

/* NULL if there is none. */
struct pgo_function *pgo_profile_find(const struct pgo_profile *profile, struct pgo_context context,
                                      const struct pgo_name *name);

/* Finds the function, or adds an empty one with a copy of `context`. It never moves. */
struct pgo_function *pgo_profile_function(struct pgo_profile *profile, struct pgo_context context,
                                          const struct pgo_name *name);

/* The samples of the function with no context, found or added likewise. */
static inline struct pgo_samples *pgo_profile_samples(struct pgo_profile *profile,
                                                      const struct pgo_name *name) {
    return &pgo_profile_function(profile, (struct pgo_context){0}, name)->samples;
}

/* Finds the function with the context and name of `function`, or adds that very one. */
struct pgo_function *pgo_profile_insert(struct pgo_profile *profile, struct pgo_function *function);

/* Empties the profile, so that its functions can be put back under other names or contexts.
 * They stay in its arena. The caller frees the vector. */
pgo_functions pgo_profile_take_functions(struct pgo_profile *profile);

/* Removes the functions that `keep` turns down. It may change their samples, but not their names. */
void pgo_profile_filter(struct pgo_profile *profile, bool (*keep)(struct pgo_function *, void *context),
                        void *context);

/* By context, outermost frame first, and then by name: a context comes just before those that extend it. */
int pgo_function_compare(const struct pgo_function *a, const struct pgo_function *b);

/* Appends the name as the text format has it, but for the brackets: "main:3 @ parse:1.2 @ next". */
void pgo_function_spell(const struct pgo_function *function, struct pgo_buffer *out);

/* By falling total, and then by pgo_function_compare(). */
int pgo_function_compare_heat(const struct pgo_function *a, const struct pgo_function *b);

/* The functions by falling total, as LLVM's files have them. The caller frees the vector. */
pgo_functions pgo_profile_hottest_first(const struct pgo_profile *profile);

static inline void pgo_name_list_deinit(pgo_name_list *names) {
    PGO_FREE(*names);
}

/* Sorts by pgo_name_compare(), and removes repeats. */
void pgo_name_list_sort(pgo_name_list *names);

/* A number of functions, and the sum of their totals. */
struct pgo_tally {
    uint64_t functions, samples;
};

static inline void pgo_tally_add(struct pgo_tally *tally, uint64_t samples) {
    tally->functions++;
    pgo_accumulate(&tally->samples, samples);
}
