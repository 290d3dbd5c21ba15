#include "format/kinds.h"

#define GEN_REMEDY "`pgokit gen` makes each kind of profile from recordings or counts"

const char *pgo_family_describe(enum pgo_family family) {
    static const char *const words[PGO_FAMILIES] = {[PGO_FAMILY_SAMPLES] = "a compiler's sample profile",
                                                    [PGO_FAMILY_BOLT] = "a profile for BOLT",
                                                    [PGO_FAMILY_COUNTS] = "address counts"};
    return words[family];
}

struct pgo_error *pgo_family_refuse(const char *path, enum pgo_family family, const char *taker) {
    return pgo_error_advise(
        pgo_error_create("%s: it holds %s, which %s does not take", path, pgo_family_describe(family), taker),
        GEN_REMEDY);
}

struct pgo_error *pgo_family_check_output(enum pgo_family family, const struct pgo_format *format) {
    if (!format || pgo_format_family(format) == family)
        return NULL;
    return pgo_error_advise(
        pgo_error_create("the format %s is for %s, but the input holds %s", pgo_format_name(format),
                         pgo_family_describe(pgo_format_family(format)), pgo_family_describe(family)),
        GEN_REMEDY);
}

struct pgo_error *pgo_format_expect_samples(const struct pgo_format *format, const char *path) {
    enum pgo_family family = pgo_format_family(format);
    if (family == PGO_FAMILY_SAMPLES)
        return NULL;
    return pgo_error_advise(pgo_error_create("%s: the format %s holds %s, not %s", path,
                                             pgo_format_name(format), pgo_family_describe(family),
                                             pgo_family_describe(PGO_FAMILY_SAMPLES)),
                            GEN_REMEDY);
}

struct pgo_error *pgo_mismatch(const char *trait, bool first_has, const char *first, const char *second,
                               const char *remedy) {
    return pgo_error_advise(pgo_error_create("%s %s, but %s does not: the two kinds do not mix",
                                             first_has ? first : second, trait, first_has ? second : first),
                            "%s", remedy);
}

struct pgo_error *pgo_traits_check_comparable(struct pgo_profile_traits a, const char *a_path,
                                              struct pgo_profile_traits b, const char *b_path) {
    if (a.probes != b.probes)
        return pgo_mismatch(
            "counts pseudo-probes", a.probes, a_path, b_path,
            "keep apart the profiles of builds with and without -fpseudo-probe-for-profiling");
    if (a.contexts != b.contexts)
        return pgo_mismatch(
            "has calling contexts", a.contexts, a_path, b_path,
            "first convert the one with contexts, by `pgokit merge --convert-sample-profile-layout=nest`");
    return NULL;
}

struct pgo_error *pgo_bolt_check_comparable(const struct pgo_bolt_header *a, const char *a_path,
                                            const struct pgo_bolt_header *b, const char *b_path) {
    if (a->form != b->form)
        return pgo_mismatch("counts YAML's blocks", a->form == PGO_BOLT_YAML, a_path, b_path,
                            PGO_BOLT_CONVERSION_REMEDY);
    if (a->has_branches != b->has_branches)
        return pgo_mismatch("counts branches", a->has_branches, a_path, b_path,
                            "keep apart the profiles of recordings with and without branch stacks");
    if (a->is_dfs_order != b->is_dfs_order)
        return pgo_mismatch("numbers its blocks depth-first", a->is_dfs_order, a_path, b_path,
                            PGO_BOLT_CONVERSION_REMEDY);
    return NULL;
}
