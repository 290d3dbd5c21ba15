#include "profile/profile.h"

#include "base/hash.h"

/* Names are interned, so their addresses will do, and those need no fetch from memory. */
static guint hash_function(const void *key) {
    const struct pgo_function *function = key;
    uint64_t hash = pgo_scatter((uintptr_t)function->samples.name);
    PGO_FOREACH (frame, function->context)
        hash = pgo_scatter((hash ^ hash >> 32) + (uintptr_t)frame->caller * 31 +
                           pgo_location_key(frame->call_site));
    return hash >> 32;
}

static gboolean same_function(const void *left, const void *right) {
    const struct pgo_function *a = left, *b = right;
    return a->samples.name == b->samples.name && a->context.len == b->context.len &&
           (a->context.len == 0 ||
            memcmp(a->context.at, b->context.at, a->context.len * sizeof *a->context.at) == 0);
}

struct pgo_profile *pgo_profile_create(struct pgo_names *names) {
    struct pgo_profile *profile = g_new0(struct pgo_profile, 1);
    profile->names = names;
    profile->index = g_hash_table_new(hash_function, same_function);
    return profile;
}

void pgo_profile_destroy(struct pgo_profile *profile) {
    if (!profile)
        return;
    g_hash_table_unref(profile->index);
    PGO_FREE(profile->functions);
    PGO_FREE(profile->symbols);
    PGO_FREE(profile->tags);
    PGO_FREE(profile->conflicts);
    pgo_arena_deinit(&profile->arena);
    g_free(profile);
}

struct pgo_function *pgo_profile_find(const struct pgo_profile *profile, struct pgo_context context,
                                      const struct pgo_name *name) {
    return g_hash_table_lookup(profile->index,
                               &(struct pgo_function){.context = context, .samples.name = name});
}

static struct pgo_function *add_function(struct pgo_profile *profile, struct pgo_function *function) {
    g_hash_table_add(profile->index, function);
    PGO_PUSH(profile->functions, function);
    return function;
}

struct pgo_function *pgo_profile_function(struct pgo_profile *profile, struct pgo_context context,
                                          const struct pgo_name *name) {
    struct pgo_function *function = pgo_profile_find(profile, context, name);
    if (function)
        return function;
    function = PGO_ARENA_NEW(&profile->arena, struct pgo_function);
    function->context.at = pgo_arena_copy(&profile->arena, context.at, context.len * sizeof *context.at);
    function->context.len = context.len;
    function->samples.name = name;
    return add_function(profile, function);
}

struct pgo_function *pgo_profile_insert(struct pgo_profile *profile, struct pgo_function *function) {
    return g_hash_table_lookup(profile->index, function) ?: add_function(profile, function);
}

pgo_functions pgo_profile_take_functions(struct pgo_profile *profile) {
    pgo_functions functions = profile->functions;
    profile->functions = (pgo_functions){0};
    g_hash_table_remove_all(profile->index);
    return functions;
}

void pgo_profile_filter(struct pgo_profile *profile, bool (*keep)(struct pgo_function *, void *context),
                        void *context) {
    uint32_t kept = 0;
    PGO_FOREACH (function, profile->functions) {
        if (keep(*function, context))
            profile->functions.at[kept++] = *function;
        else
            g_hash_table_remove(profile->index, *function);
    }
    profile->functions.len = kept;
}

/* The function itself is the last frame. */
static struct pgo_frame frame_of(const struct pgo_function *function, uint32_t depth) {
    return depth < function->context.len ? function->context.at[depth]
                                         : (struct pgo_frame){.caller = function->samples.name};
}

int pgo_function_compare(const struct pgo_function *a, const struct pgo_function *b) {
    for (uint32_t depth = 0; depth <= MIN(a->context.len, b->context.len); depth++) {
        struct pgo_frame x = frame_of(a, depth), y = frame_of(b, depth);
        int order = pgo_name_compare(x.caller, y.caller) ?: pgo_location_compare(x.call_site, y.call_site);
        if (order)
            return order;
    }
    return PGO_COMPARE(a->context.len, b->context.len);
}

void pgo_function_spell(const struct pgo_function *function, struct pgo_buffer *out) {
    PGO_FOREACH (frame, function->context) {
        char *at = pgo_buffer_room(out, frame->caller->len + sizeof ": @ " + PGO_MAX_LOCATION_SIZE);
        at = pgo_put_bytes(at, frame->caller->text, frame->caller->len);
        *at++ = ':';
        pgo_buffer_end_at(out, pgo_put_bytes(pgo_put_location(at, frame->call_site), " @ ", 3));
    }
    pgo_buffer_bytes(out, function->samples.name->text, function->samples.name->len);
}

int pgo_function_compare_heat(const struct pgo_function *a, const struct pgo_function *b) {
    return PGO_COMPARE(b->samples.total, a->samples.total) ?: pgo_function_compare(a, b);
}

static int hottest_first(const void *left, const void *right) {
    const struct pgo_function *const *a = left, *const *b = right;
    return pgo_function_compare_heat(*a, *b);
}

pgo_functions pgo_profile_hottest_first(const struct pgo_profile *profile) {
    pgo_functions sorted = profile->functions;
    sorted.at = g_memdup2(sorted.at, sorted.len * sizeof *sorted.at);
    sorted.capacity = sorted.len;
    PGO_SORT(sorted, hottest_first);
    return sorted;
}

static int compare_names(const void *left, const void *right) {
    const struct pgo_name *const *a = left, *const *b = right;
    return pgo_name_compare(*a, *b);
}

void pgo_name_list_sort(pgo_name_list *names) {
    PGO_SORT(*names, compare_names);
    PGO_FILTER(name, *names, name == names->at || name[-1] != *name);
}
