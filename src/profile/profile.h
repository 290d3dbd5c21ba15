/* A sample profile: the samples of each function, or of each calling context of each function. */
#pragma once

#include "base/guard.h"
#include "profile/samples.h"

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
    bool probes;         /* locations are pseudo-probes, and functions have checksums */
    bool flow_sensitive; /* discriminators are whole, flow-sensitive ones */
};

struct pgo_profile {
    struct pgo_names *names; /* borrowed */
    struct pgo_arena arena;
    struct pgo_profile_traits traits;
    PGO_VECTOR(struct pgo_function *) functions; /* in no particular order */
    PGO_VECTOR(const struct pgo_name *)
        symbols;       /* the symbol list, on the heap: any order, repeats allowed */
    GHashTable *index; /* private */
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

/* Removes the functions that `keep` turns down. It may change their samples, but not their names. */
void pgo_profile_filter(struct pgo_profile *profile, bool (*keep)(struct pgo_function *, void *context),
                        void *context);
