/* From one binary's counts to a compiler's profile. */
#pragma once

#include "gen/subject.h"
#include "gen/tally.h"

/* What making a profile tells, beside the profile. */
struct pgo_symbolized {
    struct pgo_gen_tally tally; /* only the ranges */
    bool has_contexts;
    bool needs_lto; /* much is to be inlined from one source file into another */
    uint64_t unreadable_probes;
    struct pgo_tally trimmed;
};

/* The subject's functions have been found, and `profile` is empty. It is an error if it stays so. */
struct pgo_error *pgo_symbolize(const struct pgo_subject *subject, const struct pgo_gen_options *options,
                                struct pgo_profile *profile, struct pgo_symbolized *ret);

/* The same for GCC, but that `profile` may hold other binaries, and needs pgo_gcc_finish(). */
struct pgo_error *pgo_symbolize_for_gcc(const struct pgo_subject *subject,
                                        const struct pgo_gen_options *options, unsigned release,
                                        struct pgo_profile *profile, struct pgo_symbolized *ret);
