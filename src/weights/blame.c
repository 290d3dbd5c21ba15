/* A pass that copies or rebuilds a flawed instruction has dropped nothing. A copy is known by a tag that it
 * inherits, and what is rebuilt by its place, or by what has vanished with the same pass. */
#include "weights/blame.h"

#include "ir/helper/observe.h"
#include "weights/inspect.h"

/* The tag of a flaw that the input had. */
static const char NOBODY[] = "";

struct pgo_blame {
    struct pgo_inspector inspector;
    GHashTable *by_function; /* its pgo_findings when it was last seen, if it had any */
};

/* What the last look at a function found, for the next to go by. */
struct heritage {
    GHashTable *vanished; /* by instruction: all but those that have been seen again, or have had an heir */
    GHashTable *by_place; /* those that have a line of their own */
    pgo_findings all;
    uint32_t settled; /* how many of the first are no longer among the vanished */
};

static guint hash_place(const void *key) {
    const struct pgo_ir_place *place = key;
    return place->line * 131 + place->column;
}

static gboolean same_place(const void *left, const void *right) {
    const struct pgo_ir_place *a = left, *b = right;
    return a->file == b->file && a->line == b->line && a->column == b->column;
}

static void heritage_init(struct heritage *heritage, const pgo_findings *findings) {
    *heritage = (struct heritage){g_hash_table_new(NULL, NULL), g_hash_table_new(hash_place, same_place),
                                  .all = findings ? *findings : (pgo_findings){0}};
    PGO_FOREACH (finding, heritage->all) {
        g_hash_table_insert(heritage->vanished, finding->choice.instruction, finding);
        if (finding->choice.instruction && !finding->place.is_borrowed)
            g_hash_table_insert(heritage->by_place, &finding->place, finding);
    }
}

static void heritage_deinit(struct heritage *heritage) {
    g_hash_table_unref(heritage->vanished);
    g_hash_table_unref(heritage->by_place);
}

/* The culprit of the flaw that the instruction itself had, or its original; otherwise NULL. */
static const struct pgo_name *own_culprit(const struct pgo_inspector *inspector, struct heritage *heritage,
                                          const struct pgo_finding *finding) {
    pgo_ir_value instruction = finding->choice.instruction;
    const struct pgo_finding *same = g_hash_table_lookup(heritage->vanished, instruction);
    if (!instruction)
        return same ? same->pass : NULL;
    /* An address alone proves nothing: a new instruction may have that of one that is gone. */
    const struct pgo_name *tag = pgo_ir_get_tag(inspector->unit, instruction, inspector->names);
    if (tag)
        g_hash_table_remove(heritage->vanished, instruction);
    return tag;
}

/* The culprit of the flaw that the instruction seems to have been made from; otherwise NULL. */
static const struct pgo_name *inherited_culprit(struct heritage *heritage,
                                                const struct pgo_finding *finding) {
    if (!finding->place.is_borrowed) {
        /* Without a column, the neighbours on a line are at the same place. */
        const struct pgo_finding *there = g_hash_table_lookup(heritage->by_place, &finding->place);
        return there && (there->place.column ||
                         g_hash_table_contains(heritage->vanished, there->choice.instruction))
                   ? there->pass
                   : NULL;
    }
    while (heritage->settled < heritage->all.len) {
        const struct pgo_finding *old = &heritage->all.at[heritage->settled++];
        if (old->choice.instruction && g_hash_table_remove(heritage->vanished, old->choice.instruction))
            return old->pass;
    }
    return NULL;
}

static void free_findings(void *findings) {
    PGO_FREE(*(pgo_findings *)findings);
    g_free(findings);
}

static void look_at(struct pgo_blame *blame, pgo_ir_value function, const char *pass) {
    struct pgo_inspector *inspector = &blame->inspector;
    pgo_findings found = {0};
    pgo_inspect(inspector, function, &found);
    const pgo_findings *before = g_hash_table_lookup(blame->by_function, function);
    if (!found.len && !before)
        return;
    PGO_GUARD(heritage_deinit) struct heritage heritage;
    heritage_init(&heritage, before);
    PGO_FOREACH (finding, found)
        finding->pass = own_culprit(inspector, &heritage, finding);
    /* What has been mended is no flaw's source any more. */
    PGO_FOREACH (choice, inspector->choices)
        if (choice->note && g_hash_table_remove(heritage.vanished, choice->instruction))
            pgo_ir_set_tag(inspector->unit, choice->instruction, NULL);
    PGO_FOREACH (finding, found) {
        if (!finding->pass && finding->choice.instruction)
            finding->pass = inherited_culprit(&heritage, finding);
        finding->pass = finding->pass ?: pgo_names_intern_string(inspector->names, pass);
        if (finding->choice.instruction)
            pgo_ir_set_tag(inspector->unit, finding->choice.instruction, finding->pass);
    }
    if (found.len)
        g_hash_table_insert(blame->by_function, function, g_memdup2(&found, sizeof found));
    else
        g_hash_table_remove(blame->by_function, function);
}

static void observe(void *context, const char *pass, pgo_ir_values functions) {
    PGO_FOREACH (function, functions)
        look_at(context, *function, pass);
}

struct pgo_error *pgo_blame_create(const struct pgo_ir_unit *unit, const char *pipeline,
                                   struct pgo_names *names, struct pgo_blame **ret) {
    PGO_OWNED(pgo_blame) *blame = g_new0(struct pgo_blame, 1);
    pgo_inspector_init(&blame->inspector, unit, names);
    /* A pass may delete one, and another function may then get its address. */
    g_hash_table_remove_all(blame->inspector.constructors);
    blame->by_function = g_hash_table_new_full(NULL, NULL, NULL, free_findings);
    PGO_LOCAL(pgo_ir_values, functions);
    pgo_ir_list_definitions(unit, &functions);
    observe(blame, NOBODY, functions);
    PGO_TRY(pgo_ir_observe_passes(unit, pipeline, observe, blame));
    *ret = g_steal_pointer(&blame);
    return NULL;
}

void pgo_blame_destroy(struct pgo_blame *blame) {
    if (!blame)
        return;
    pgo_inspector_deinit(&blame->inspector);
    g_hash_table_unref(blame->by_function);
    g_free(blame);
}

const struct pgo_name *pgo_blame_pass(const struct pgo_blame *blame, pgo_ir_value function,
                                      const struct pgo_finding *finding) {
    const struct pgo_name *pass = NULL;
    const pgo_findings *latest = g_hash_table_lookup(blame->by_function, function);
    if (finding->choice.instruction)
        pass = pgo_ir_get_tag(blame->inspector.unit, finding->choice.instruction, blame->inspector.names);
    else if (latest && latest->at[0].flaw == PGO_FLAW_NO_ENTRY_COUNT)
        pass = latest->at[0].pass;
    return pass && pass->len ? pass : NULL;
}
