/* One run of `annotate`, and its stages. Private to this folder. */
#pragma once

#include "format/reader.h"
#include "ir/helper/module.h"
#include "profile/summary.h"
#include "weights/annotate.h"

struct pgo_annotation {
    const struct pgo_annotate_options *options;
    struct pgo_names *names;
    struct pgo_annotated *report;
    struct pgo_parallel parallel; /* for the work on the module */

    struct pgo_ir_unit unit;
    struct pgo_ir_module module;
    GHashTable *functions; /* of the module, by name and by hashed name; a definition if there is one */

    struct pgo_reader *reader;
    struct pgo_profile_traits traits; /* of the file */
    enum pgo_ir_keys keys;
    struct pgo_summary summary;
    GHashTable
        *unsampled; /* the names of the symbol list that the profile has nowhere else; NULL without one */
    struct pgo_profile *profile; /* the part for this module */

    GHashTable *inlined; /* the profile's inlinees that have been inlined again */
};

/* supply.c: opens the profile, and learns what holds for all of it. It does not touch the module. */
struct pgo_error *pgo_annotation_open_profile(struct pgo_annotation *job);

/* Reads the module's functions from the profile, and the bodies of those functions from the module. */
struct pgo_error *pgo_annotation_gather(struct pgo_annotation *job);

/* repair.c: carries the samples over to the code as it is now. */
struct pgo_error *pgo_annotation_repair(struct pgo_annotation *job);

/* nesting.c: leaves the profile with no contexts but inlinees, keyed as the IR is, and with no samples of
 * other versions of the code. */
void pgo_annotation_nest(struct pgo_annotation *job);

/* replay.c: inlines what is hot, and adds the samples of every other inlinee to those of the function itself.
 */
struct pgo_error *pgo_annotation_replay(struct pgo_annotation *job);

/* apply.c: writes the metadata. */
struct pgo_error *pgo_annotation_apply(struct pgo_annotation *job);

/* NULL unless the module defines a function of that name. */
struct pgo_ir_function *pgo_annotation_definition(const struct pgo_annotation *job,
                                                  const struct pgo_name *name);

/* NULL if the function has no samples of its own. */
struct pgo_samples *pgo_annotation_samples(const struct pgo_annotation *job,
                                           const struct pgo_ir_function *function);

/* Whether the symbol list decides what is cold. */
bool pgo_annotation_trusts_symbols(const struct pgo_annotation *job, const struct pgo_ir_function *function);

/* Counts a step, and keeps it if an explanation is wanted. `at` gives its place. */
void pgo_annotation_note(struct pgo_annotation *job, struct pgo_step step, pgo_ir_value at,
                         const uint64_t *counts, uint32_t count);
