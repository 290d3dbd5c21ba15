#include "cli/query.h"

#include "base/demangle.h"

void pgo_query_init(struct pgo_query *query, const char *text) {
    *query = (struct pgo_query){
        .text = text, .guid = pgo_guid(text, strlen(text)), .other_names = g_hash_table_new(NULL, NULL)};
}

void pgo_query_deinit(struct pgo_query *query) {
    pgo_labels_deinit(&query->labels);
    pgo_buffer_deinit(&query->spelling);
    g_clear_pointer(&query->other_names, g_hash_table_unref);
}

/* The function with its context, until the query is next used. */
static const char *spell(struct pgo_query *query, const struct pgo_function *function, bool mangled) {
    query->spelling.len = 0;
    if (mangled)
        pgo_function_spell(function, &query->spelling);
    else
        pgo_labels_put_function(&query->labels, function, &query->spelling);
    pgo_buffer_bytes(&query->spelling, "", 1);
    return query->spelling.at;
}

static bool has_symbol(struct pgo_query *query, const struct pgo_function *function) {
    return strcmp(function->samples.name->text, query->text) == 0 ||
           strcmp(spell(query, function, true), query->text) == 0;
}

static bool has_demangled_name(struct pgo_query *query, const struct pgo_function *function) {
    const struct pgo_name *symbol = function->samples.name;
    if (g_hash_table_contains(query->other_names, symbol))
        return false;
    g_autofree char *name =
        pgo_demangle(symbol->text, strchr(query->text, '(') ? PGO_DEMANGLE_FULL : PGO_DEMANGLE_NAME_ONLY);
    if (strcmp(name, query->text) == 0)
        return true;
    g_hash_table_add(query->other_names, (void *)symbol);
    return false;
}

bool pgo_query_mentions(struct pgo_query *query, const struct pgo_function *function) {
    const struct pgo_name *name = function->samples.name;
    return (name->is_guid && pgo_name_guid(name) == query->guid) ||
           strstr(spell(query, function, true), query->text) ||
           strstr(spell(query, function, false), query->text);
}

void pgo_query_keep_best(struct pgo_query *query, pgo_functions *functions) {
    static bool (*const tests[])(struct pgo_query *, const struct pgo_function *) = {
        has_symbol, has_demangled_name, pgo_query_mentions};
    uint32_t count = functions->len;
    functions->len = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(tests) && functions->len == 0; i++) {
        functions->len = count;
        PGO_FILTER(function, *functions, tests[i](query, *function));
    }
}
