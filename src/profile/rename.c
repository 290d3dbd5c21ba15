#include "profile/rename.h"

#include "profile/algebra.h"
#include "profile/inventory.h"

#include <regex.h>

static void rename_one(GHashTable *new_names, const struct pgo_name **name) {
    *name = g_hash_table_lookup(new_names, *name) ?: *name;
}

static void rename_samples(GHashTable *new_names, struct pgo_arena *arena, struct pgo_samples *samples) {
    rename_one(new_names, &samples->name);
    PGO_FOREACH (target, samples->targets)
        rename_one(new_names, &target->name);
    PGO_FOREACH (vtable, samples->vtables)
        rename_one(new_names, &vtable->name);
    PGO_FOREACH (inlinee, samples->inlinees)
        rename_samples(new_names, arena, *inlinee);
    FOREACH_RIVAL (rival, samples)
        rename_samples(new_names, arena, *rival);
    pgo_samples_normalize_top(arena, samples);
}

void pgo_profile_rename(struct pgo_profile *profile, GHashTable *new_names) {
    pgo_functions functions = pgo_profile_take_functions(profile);
    PGO_FOREACH (function, functions) {
        PGO_FOREACH (frame, (*function)->context)
            rename_one(new_names, &((struct pgo_frame *)frame)->caller);
        rename_samples(new_names, &profile->arena, &(*function)->samples);
        pgo_profile_absorb(profile, *function);
    }
    PGO_FREE(functions);
    pgo_profile_normalize(profile);
    PGO_FOREACH (symbol, profile->symbols)
        rename_one(new_names, symbol);
    PGO_FOREACH (tag, profile->tags)
        rename_one(new_names, &tag->function);
}

void pgo_profile_recover_names(struct pgo_profile *profile, const struct pgo_profile *source) {
    if (!pgo_names_has_guids(profile->names))
        return;
    PGO_GUARD(pgo_inventory_deinit) struct pgo_inventory known;
    pgo_inventory_init(&known, source->names, source->functions, &(struct pgo_parallel){.threads = 1});
    g_autoptr(GHashTable) new_names = g_hash_table_new(NULL, NULL);
    PGO_FOREACH (name, known.names)
        if (!(*name)->is_guid)
            g_hash_table_insert(new_names,
                                (void *)pgo_names_intern_guid(profile->names, pgo_name_guid(*name)),
                                (void *)*name);
    if (g_hash_table_size(new_names))
        pgo_profile_rename(profile, new_names);
}

struct grep {
    const char *pattern;
    uint64_t guid;
    bool is_literal, invert;
    regex_t regex;
    struct pgo_buffer spelling;
    struct pgo_tally *removed;
};

static bool has_hashed_name(const struct pgo_function *function, uint64_t guid) {
    PGO_FOREACH (frame, function->context)
        if (frame->caller->is_guid && pgo_name_guid(frame->caller) == guid)
            return true;
    return function->samples.name->is_guid && pgo_name_guid(function->samples.name) == guid;
}

static bool passes(struct pgo_function *function, void *context) {
    struct grep *grep = context;
    grep->spelling.len = 0;
    pgo_function_spell(function, &grep->spelling);
    pgo_buffer_bytes(&grep->spelling, "", 1);
    bool matches = has_hashed_name(function, grep->guid) ||
                   (grep->is_literal ? strstr(grep->spelling.at, grep->pattern) != NULL
                                     : regexec(&grep->regex, grep->spelling.at, 0, NULL, 0) == 0);
    if (matches == grep->invert)
        pgo_tally_add(grep->removed, function->samples.total);
    return matches != grep->invert;
}

struct pgo_error *pgo_profile_grep(struct pgo_profile *profile, const char *pattern, bool invert,
                                   struct pgo_tally *removed) {
    struct grep grep = {.pattern = pattern,
                        .guid = pgo_guid(pattern, strlen(pattern)),
                        .is_literal = *pattern == '?' || !strpbrk(pattern, "\\^$.|?*+()[]{}"),
                        .invert = invert,
                        .removed = removed};
    int status = grep.is_literal ? 0 : regcomp(&grep.regex, pattern, REG_EXTENDED | REG_NOSUB);
    if (status != 0) {
        char cause[128];
        regerror(status, &grep.regex, cause, sizeof cause);
        return pgo_error_advise(pgo_error_create("`%s` is not a regular expression: %s", pattern, cause),
                                "put a backslash before each special character that stands for itself");
    }
    pgo_profile_filter(profile, passes, &grep);
    pgo_buffer_deinit(&grep.spelling);
    if (!grep.is_literal)
        regfree(&grep.regex);
    return NULL;
}
