#include "weights/blame.h"

#include "ir/helper/pipeline.h"
#include "weights/inspect.h"

struct pgo_blame {
    const struct pgo_ir_unit *unit;
    struct pgo_names *names;
    GHashTable *by_function; /* its flaws when it was last seen: tables of findings by instruction */
    GHashTable *by_place;    /* the findings so far that have a column, or are switches */
    struct pgo_arena arena;
    pgo_findings found;
};

static guint hash_place(const void *key) {
    const struct pgo_finding *finding = key;
    return finding->place.line * 131 + finding->place.column;
}

static gboolean same_place(const void *left, const void *right) {
    const struct pgo_finding *a = left, *b = right;
    return a->flaw == b->flaw && a->choice.kind == b->choice.kind && a->place.file == b->place.file &&
           a->place.line == b->place.line && a->place.column == b->place.column &&
           (a->place.column || a->function == b->function);
}

/* A pass that copies or rebuilds a flawed instruction, as inlining does, or turns a flawed switch into a
 * branch, has dropped nothing. */
static const struct pgo_finding *find_origin(const struct pgo_blame *blame, GHashTable *before,
                                             const struct pgo_finding *finding) {
    const struct pgo_finding *same = before ? g_hash_table_lookup(before, finding->choice.instruction) : NULL;
    if (same && same->flaw == finding->flaw && same->choice.kind == finding->choice.kind)
        return same;
    const struct pgo_finding *origin = g_hash_table_lookup(blame->by_place, finding);
    if (origin || finding->choice.kind != PGO_IR_BRANCH)
        return origin;
    struct pgo_finding as_switch = *finding;
    as_switch.choice.kind = PGO_IR_SWITCH;
    return g_hash_table_lookup(blame->by_place, &as_switch);
}

static void look_at(struct pgo_blame *blame, pgo_ir_value function, const char *pass) {
    blame->found.len = 0;
    pgo_inspect(blame->unit, function, blame->names, &blame->found, &(uint64_t){0});
    if (!blame->found.len) {
        g_hash_table_remove(blame->by_function, function);
        return;
    }
    GHashTable *before = g_hash_table_lookup(blame->by_function, function),
               *now = g_hash_table_new(NULL, NULL);
    PGO_FOREACH (finding, blame->found) {
        const struct pgo_finding *origin = find_origin(blame, before, finding);
        if (!origin) {
            finding->pass = pass ? pgo_names_intern_string(blame->names, pass) : NULL;
            origin = pgo_arena_copy(&blame->arena, finding, sizeof *finding);
            if (finding->place.column || finding->choice.kind == PGO_IR_SWITCH)
                g_hash_table_add(blame->by_place, (void *)origin);
        }
        g_hash_table_insert(now, finding->choice.instruction, (void *)origin);
    }
    g_hash_table_insert(blame->by_function, function, now);
}

static void observe(void *context, const char *pass, pgo_ir_values functions) {
    PGO_FOREACH (function, functions)
        look_at(context, *function, pass);
}

struct pgo_error *pgo_blame_create(const struct pgo_ir_unit *unit, const char *pipeline,
                                   struct pgo_names *names, struct pgo_blame **ret) {
    PGO_OWNED(pgo_blame) *blame = g_new(struct pgo_blame, 1);
    *blame = (struct pgo_blame){
        .unit = unit,
        .names = names,
        .by_function = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_hash_table_unref),
        .by_place = g_hash_table_new(hash_place, same_place)};
    PGO_LOCAL(pgo_ir_values, functions);
    pgo_ir_list_definitions(unit, &functions);
    observe(blame, NULL, functions);
    PGO_TRY(pgo_ir_observe_passes(unit, pipeline, observe, blame));
    *ret = g_steal_pointer(&blame);
    return NULL;
}

void pgo_blame_destroy(struct pgo_blame *blame) {
    if (!blame)
        return;
    g_hash_table_unref(blame->by_function);
    g_hash_table_unref(blame->by_place);
    pgo_arena_deinit(&blame->arena);
    PGO_FREE(blame->found);
    g_free(blame);
}

const struct pgo_name *pgo_blame_pass(const struct pgo_blame *blame, pgo_ir_value function,
                                      const struct pgo_finding *finding) {
    const struct pgo_finding *origin =
        find_origin(blame, g_hash_table_lookup(blame->by_function, function), finding);
    return origin ? origin->pass : NULL;
}
