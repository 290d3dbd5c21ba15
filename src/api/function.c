/* Looking into functions. A handle is the address of the samples plus its kind, which alignment leaves room
 * for; so handles take no memory, and need no releasing. */
#include "api/function.h"

#include "api/profile.h"

#include <inttypes.h>

enum kind {
    INLINEE,
    TOP_LEVEL, /* the samples are those of a `struct pgo_function` */
    FOR_BOLT,  /* its lines are those of profile/bolt_view.h, which mean nothing to a caller */
    KIND_MASK,
};

static const struct pgokit_function *handle_of(const struct pgo_samples *samples, enum kind kind) {
    return (const struct pgokit_function *)((const char *)samples + kind);
}

static enum kind kind_of(const struct pgokit_function *function) {
    return (uintptr_t)function & KIND_MASK;
}

static const struct pgo_samples *samples_of(const struct pgokit_function *function) {
    return (const struct pgo_samples *)((const char *)function - kind_of(function));
}

const struct pgokit_function *pgo_api_function(const struct pgo_function *function) {
    return handle_of(&function->samples, TOP_LEVEL);
}

size_t pgokit_profile_function_count(const struct pgokit_profile *profile) {
    return profile->hottest_first.len;
}

const struct pgokit_function *pgokit_profile_function(const struct pgokit_profile *profile, size_t index) {
    if (index >= profile->hottest_first.len)
        return NULL;
    return handle_of(&profile->hottest_first.at[index]->samples, profile->bolt ? FOR_BOLT : TOP_LEVEL);
}

static GHashTable *index_names(const struct pgokit_profile *profile) {
    GHashTable *by_name = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = profile->hottest_first.len; i-- > 0;) {
        const struct pgokit_function *function = pgokit_profile_function(profile, i);
        g_hash_table_insert(by_name, (void *)pgokit_function_name(function), (void *)function);
    }
    return by_name;
}

const struct pgokit_function *pgokit_profile_find(const struct pgokit_profile *profile, const char *name) {
    GHashTable **by_name = (GHashTable **)&profile->by_name;
    if (g_once_init_enter(by_name))
        g_once_init_leave(by_name, index_names(profile));
    const struct pgokit_function *function = g_hash_table_lookup(*by_name, name);
    if (function || !pgo_names_has_guids(profile->names))
        return function;
    g_autofree char *hash = g_strdup_printf("%" PRIu64, pgo_guid(name, strlen(name)));
    return g_hash_table_lookup(*by_name, hash);
}

const char *pgokit_function_name(const struct pgokit_function *function) {
    return samples_of(function)->name->text;
}

uint64_t pgokit_function_total(const struct pgokit_function *function) {
    return samples_of(function)->total;
}

uint64_t pgokit_function_entries(const struct pgokit_function *function) {
    return kind_of(function) == INLINEE ? 0 : samples_of(function)->head;
}

static struct pgokit_location location_of(struct pgo_location location) {
    return (struct pgokit_location){location.line_offset, location.discriminator};
}

bool pgokit_function_line(const struct pgokit_function *function, size_t index, struct pgokit_line *ret) {
    if (kind_of(function) == FOR_BOLT || index >= samples_of(function)->lines.len)
        return false;
    const struct pgo_line *line = &samples_of(function)->lines.at[index];
    if (ret)
        *ret = (struct pgokit_line){location_of(line->location), line->count};
    return true;
}

bool pgokit_function_call(const struct pgokit_function *function, size_t index, struct pgokit_call *ret) {
    if (index >= samples_of(function)->targets.len)
        return false;
    const struct pgo_target *target = &samples_of(function)->targets.at[index];
    if (ret)
        *ret = (struct pgokit_call){location_of(target->location), target->name->text, target->count};
    return true;
}

const struct pgokit_function *pgokit_function_inlinee(const struct pgokit_function *function, size_t index,
                                                      struct pgokit_location *call_site) {
    if (index >= samples_of(function)->inlinees.len)
        return NULL;
    const struct pgo_samples *inlinee = samples_of(function)->inlinees.at[index];
    if (call_site)
        *call_site = location_of(inlinee->call_site);
    return handle_of(inlinee, INLINEE);
}

bool pgokit_function_caller(const struct pgokit_function *function, size_t index, struct pgokit_caller *ret) {
    if (kind_of(function) != TOP_LEVEL)
        return false;
    const char *start = (const char *)samples_of(function) - offsetof(struct pgo_function, samples);
    struct pgo_context context = ((const struct pgo_function *)start)->context;
    if (index >= context.len)
        return false;
    const struct pgo_frame *frame = &context.at[context.len - 1 - index];
    if (ret)
        *ret = (struct pgokit_caller){frame->caller->text, location_of(frame->call_site)};
    return true;
}
