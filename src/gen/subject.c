#include "gen/subject.h"

#include "binary/search.h"

void pgo_subject_deinit(struct pgo_subject *subject) {
    g_free(subject->path);
    pgo_binary_destroy(subject->binary);
    pgo_counts_deinit(&subject->counts);
    pgo_error_destroy(subject->trouble);
}

struct pgo_error *pgo_subject_open(struct pgo_subject *subject, const struct pgo_gen_options *options,
                                   struct pgo_finder *finder, struct pgo_names *names) {
    g_autofree char *found = NULL;
    if (!subject->is_named)
        PGO_TRY(pgo_search_binary(finder, subject->path, &subject->build_id, &found));
    PGO_OWNED(pgo_binary) *binary = NULL;
    PGO_TRY(pgo_binary_open(found ?: subject->path, names, &binary));
    if (pgo_gen_family(options) != PGO_FAMILY_COUNTS)
        PGO_TRY(pgo_binary_find_debug_file(binary, finder));
    binary->has_probes &= !options->ignore_probes;
    subject->binary = g_steal_pointer(&binary);
    return NULL;
}

static bool leads_to_binary(const struct pgo_subject *subject, const char *path, struct pgo_finder *finder) {
    g_autofree char *found = NULL;
    pgo_error_destroy(pgo_search_binary(finder, path, &subject->build_id, &found));
    return found;
}

void pgo_subject_offer_path(struct pgo_subject *subject, const char *path, struct pgo_finder *finder) {
    int order = strcmp(path, subject->path);
    if (order == 0)
        return;
    bool old_leads = subject->binary || leads_to_binary(subject, subject->path, finder);
    if (order < 0 ? old_leads && !leads_to_binary(subject, path, finder)
                  : old_leads || !leads_to_binary(subject, path, finder))
        return;
    g_free(subject->path);
    subject->path = g_strdup(path);
    pgo_error_destroy(g_steal_pointer(&subject->trouble));
}

struct pgo_error *pgo_subject_leave_out(struct pgo_subject *subject, struct pgo_error *trouble) {
    if (subject->is_named)
        return trouble;
    subject->trouble = trouble;
    return NULL;
}

bool pgo_subject_wants_contexts(const struct pgo_subject *subject, const struct pgo_gen_options *options) {
    enum pgo_family family = pgo_gen_family(options);
    if (!subject->binary || options->contexts.when == PGO_CONTEXTS_NEVER || family == PGO_FAMILY_BOLT)
        return false;
    /* What counts will be used for is not known yet. */
    return family == PGO_FAMILY_COUNTS || options->contexts.when == PGO_CONTEXTS_ALWAYS ||
           subject->binary->has_probes;
}

static bool has_any_prefix(const char *text, const char *const *prefixes) {
    for (; *prefixes; prefixes++)
        if (g_str_has_prefix(text, *prefixes))
            return true;
    return false;
}

enum pgo_standing pgo_subject_standing(const struct pgo_subject *subject) {
    static const char *const not_files[] = {"[", "//", NULL};
    static const char *const folders[] = {"/usr/lib/", "/usr/lib64/", "/lib/", "/lib64/", NULL};
    static const char *const runtime[] = {"ld-",        "libc.so",      "libc-",       "libm.so", "libm-",
                                          "libpthread", "libstdc++.so", "libgcc_s.so", "libc++",  NULL};
    if (subject->is_named)
        return PGO_STANDING_OWN;
    if (has_any_prefix(subject->path, not_files))
        return PGO_STANDING_RUNTIME;
    if (!has_any_prefix(subject->path, folders))
        return PGO_STANDING_OWN;
    return has_any_prefix(basename(subject->path), runtime) ? PGO_STANDING_RUNTIME : PGO_STANDING_INSTALLED;
}
