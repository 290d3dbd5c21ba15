#include "binary/subprograms.h"

#include "binary/dwarf/ranges.h"

struct job {
    struct pgo_binary *binary;
    GMutex lock; /* over the binary's extents */
};

/* The work on one unit. */
struct scan {
    const struct pgo_binary *binary;
    PGO_VECTOR(struct pgo_extent) extents;
};

static void scan_deinit(struct scan *scan) {
    PGO_FREE(scan->extents);
}

static void add_extent(void *context, uint64_t start, uint64_t end) {
    struct scan *scan = context;
    /* The linker points the entries of discarded functions at 0 or -1. */
    const struct pgo_region *code = pgo_elf_code_at(&scan->binary->elf, start);
    if (code && start < end)
        PGO_PUSH(scan->extents, (struct pgo_extent){start, .end = MIN(end, code->vaddr + code->size)});
}

static struct pgo_error *add_function(struct scan *scan, uint32_t unit, const struct pgo_die *die) {
    const uint32_t first = scan->extents.len;
    PGO_TRY(pgo_die_ranges(die, add_extent, scan));
    if (scan->extents.len == first)
        return NULL;
    struct pgo_declaration declaration;
    PGO_TRY(pgo_die_declaration(die, &declaration));
    if (!declaration.name) {
        scan->extents.len = first;
        return NULL;
    }
    const struct pgo_name *name = pgo_names_intern_string(scan->binary->names, declaration.name);
    for (uint32_t i = first; i < scan->extents.len; i++) {
        scan->extents.at[i].function = name;
        scan->extents.at[i].die = (struct pgo_die_ref){unit, die->offset};
    }
    return NULL;
}

/* Definitions may stand anywhere: in namespaces, in types, and in other functions. */
static struct pgo_error *scan_unit(void *context, size_t index, G_GNUC_UNUSED unsigned worker) {
    struct job *job = context;
    const struct pgo_cu *unit = pgo_dwarf_unit(job->binary->dwarf, index);
    PGO_GUARD(scan_deinit) struct scan scan = {.binary = job->binary};
    struct pgo_die_walk walk;
    PGO_TRY(pgo_die_walk_init(&walk, unit, pgo_cu_first_entry(unit)));
    while (pgo_die_walk_next(&walk, PGO_DIE_DEFINITION))
        PGO_TRY(add_function(&scan, index, &walk.die));
    g_mutex_lock(&job->lock);
    PGO_FOREACH (extent, scan.extents)
        PGO_PUSH(job->binary->extents, *extent);
    g_mutex_unlock(&job->lock);
    return walk.error;
}

struct pgo_error *pgo_subprograms_collect(struct pgo_binary *binary, const struct pgo_parallel *parallel) {
    struct job job = {.binary = binary};
    g_mutex_init(&job.lock);
    struct pgo_error *error = pgo_parallel_for(parallel, "reading debug information",
                                               pgo_dwarf_unit_count(binary->dwarf), scan_unit, &job);
    g_mutex_clear(&job.lock);
    return error;
}
