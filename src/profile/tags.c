#include "profile/tags.h"

#include "profile/rename.h"

bool pgo_same_base_name(const struct pgo_name *file, const struct pgo_name *other) {
    return file == other || strcmp(basename(file->text), basename(other->text)) == 0;
}

const struct pgo_name *pgo_name_qualify(struct pgo_names *names, const struct pgo_name *symbol,
                                        const struct pgo_name *file) {
    if (!file)
        return symbol;
    g_autofree char *text = g_strconcat(basename(file->text), ";", symbol->text, NULL);
    return pgo_names_intern_string(names, text);
}

const struct pgo_name *pgo_name_qualifier(struct pgo_names *names, const struct pgo_name *name) {
    const char *text = name->text, *separator = strrchr(text, ';');
    if (!separator || separator == text || !separator[1] || memchr(text, '/', separator - text))
        return NULL;
    return pgo_names_intern(names, text, separator - text);
}

const struct pgo_name *pgo_tag_symbol(struct pgo_names *names, const struct pgo_tag *tag) {
    const char *text = tag->function->text, *file = tag->file ? basename(tag->file->text) : NULL;
    if (!file || !g_str_has_prefix(text, file) || text[strlen(file)] != ';')
        return tag->function;
    return pgo_names_intern_string(names, text + strlen(file) + 1);
}

/* Tags with a file come first. */
static int by_function_then_file(const void *left, const void *right) {
    const struct pgo_tag *a = left, *b = right;
    return pgo_name_compare(a->function, b->function)
               ?: (a->file && b->file ? pgo_name_compare(a->file, b->file) : PGO_COMPARE(!a->file, !b->file));
}

void pgo_tags_add(pgo_tags *tags, pgo_tags more) {
    PGO_FOREACH (tag, more)
        PGO_PUSH(*tags, *tag);
    PGO_SORT(*tags, by_function_then_file);
    uint32_t count = 0;
    PGO_FOREACH (tag, *tags) {
        if (count == 0 || tags->at[count - 1].function != tag->function)
            tags->at[count++] = *tag;
        uint64_t *first_run = &tags->at[count - 1].first_run;
        if (tag->first_run && (!*first_run || tag->first_run < *first_run))
            *first_run = tag->first_run;
    }
    tags->len = count;
}

struct pgo_tag pgo_tags_find(pgo_tags tags, const struct pgo_name *function) {
    const struct pgo_tag *found = PGO_FIND(tag, tags, pgo_name_compare(tag->function, function));
    return found ? *found : (struct pgo_tag){.function = function};
}

GHashTable *pgo_tags_short_names(struct pgo_names *names, pgo_tags tags) {
    GHashTable *short_names = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) first_claims = g_hash_table_new(NULL, NULL);
    PGO_FOREACH (tag, tags) {
        const struct pgo_name *symbol = pgo_tag_symbol(names, tag);
        if (symbol == tag->function)
            continue;
        const struct pgo_name *claim = g_hash_table_lookup(first_claims, symbol);
        if (!claim) {
            g_hash_table_insert(first_claims, (void *)symbol, (void *)tag->function);
            g_hash_table_insert(short_names, (void *)tag->function, (void *)symbol);
        } else if (claim != tag->function) {
            g_hash_table_remove(short_names, claim);
        }
    }
    return short_names;
}

void pgo_profile_shorten_names(struct pgo_profile *profile) {
    g_autoptr(GHashTable) short_names = pgo_tags_short_names(profile->names, profile->tags);
    if (g_hash_table_size(short_names))
        pgo_profile_rename(profile, short_names);
    pgo_tags_add(&profile->tags, (pgo_tags){0});
}
