#include "format/pair.h"

#include "format/bolt.h"
#include "format/kinds.h"
#include "format/reader.h"
#include "profile/bolt_view.h"
#include "profile/rename.h"

static struct pgo_error *read_side(struct pgo_pair *pair, enum pgo_side side, struct pgo_names *names,
                                   const struct pgo_parallel *parallel) {
    PGO_GUARD(pgo_file_deinit) struct pgo_file file;
    PGO_TRY(pgo_file_init(&file, pair->paths[side]));
    PGO_TRY(pgo_format_of_file(&file, &pair->formats[side]));
    enum pgo_family family = pgo_format_family(pair->formats[side]);
    if (family == PGO_FAMILY_SAMPLES)
        return pgo_profile_read_file(names, &file, parallel, NULL, &pair->profiles[side]);
    if (family != PGO_FAMILY_BOLT)
        return pgo_family_refuse(file.path, family, pair->paths[PGO_BASE] ? "a comparison" : "a report");
    PGO_TRY(pgo_bolt_read(names, &file, &pair->for_bolt[side]));
    pair->profiles[side] = pgo_bolt_view(pair->for_bolt[side]);
    return NULL;
}

struct pgo_error *pgo_pair_read(struct pgo_pair *pair, struct pgo_names *names, const char *base,
                                const char *test, const struct pgo_parallel *parallel) {
    pair->paths[PGO_BASE] = base;
    pair->paths[PGO_TEST] = test;
    if (!base)
        return read_side(pair, PGO_TEST, names, parallel);
    for (enum pgo_side side = PGO_BASE; side < PGO_SIDES; side++)
        PGO_TRY(read_side(pair, side, names, parallel));

    struct pgo_bolt_profile *const *for_bolt = pair->for_bolt;
    if (for_bolt[PGO_BASE] && for_bolt[PGO_TEST])
        return pgo_bolt_check_comparable(&for_bolt[PGO_BASE]->header, base, &for_bolt[PGO_TEST]->header,
                                         test);
    if (for_bolt[PGO_BASE] || for_bolt[PGO_TEST])
        return pgo_mismatch("counts machine code, for BOLT", for_bolt[PGO_BASE], base, test,
                            "compare two profiles for the same tool");
    pgo_profile_recover_names(pair->profiles[PGO_BASE], pair->profiles[PGO_TEST]);
    pgo_profile_recover_names(pair->profiles[PGO_TEST], pair->profiles[PGO_BASE]);
    return pgo_traits_check_comparable(pair->profiles[PGO_BASE]->traits, base,
                                       pair->profiles[PGO_TEST]->traits, test);
}

void pgo_pair_deinit(struct pgo_pair *pair) {
    for (enum pgo_side side = PGO_BASE; side < PGO_SIDES; side++) {
        pgo_profile_destroy(pair->profiles[side]);
        pgo_bolt_profile_destroy(pair->for_bolt[side]);
    }
}

struct pgo_error *pgo_pair_compare(const struct pgo_pair *pair, const struct pgo_parallel *parallel,
                                   struct pgo_overlap *ret) {
    pgo_overlap_init(ret, pair->profiles[PGO_BASE], pair->profiles[PGO_TEST], parallel);
    for (enum pgo_side side = PGO_BASE; side < PGO_SIDES; side++)
        if (ret->counts.samples[side] == 0)
            return pgo_error_advise(
                pgo_error_create("%s: the profile has no samples to compare", pair->paths[side]),
                "record a run in which the program does work");
    return NULL;
}
