#include "binary/subprograms.h"

#include "binary/die_walk.h"

#include <dwarf.h>

struct job {
    struct pgo_binary *binary;
    GMutex lock; /* over the binary's extents */
};

struct function {
    struct job *job;
    const char *name;
    struct pgo_die_ref die;
};

static void add_extent(void *context, uint64_t start, uint64_t end) {
    const struct function *function = context;
    struct pgo_binary *binary = function->job->binary;
    /* The linker points the entries of discarded functions at 0 or -1. */
    const struct pgo_region *code = pgo_elf_code_at(&binary->elf, start);
    if (!code || end <= start)
        return;
    struct pgo_extent extent = {start, MIN(end, code->vaddr + code->size),
                                pgo_names_intern_string(binary->names, function->name), .die = function->die};
    g_mutex_lock(&function->job->lock);
    PGO_PUSH(binary->extents, extent);
    g_mutex_unlock(&function->job->lock);
}

static struct pgo_error *add_extents(struct job *job, uint32_t unit, Dwarf_Die *die) {
    struct function function = {job, pgo_die_function_name(die), {unit, dwarf_dieoffset(die)}};
    return function.name ? pgo_dwarf_ranges(job->binary->dwarf, die, add_extent, &function) : NULL;
}

/* Definitions may stand anywhere: in namespaces, in types, and in other functions. */
static struct pgo_error *scan_unit(void *context, size_t unit, unsigned worker) {
    struct job *job = context;
    struct pgo_die_walk walk = {0};
    PGO_TRY(pgo_dwarf_unit(job->binary->dwarf, worker, unit, &walk.die));
    while (pgo_die_walk_next(&walk, true))
        if (dwarf_tag(&walk.die) == DW_TAG_subprogram &&
            (dwarf_hasattr(&walk.die, DW_AT_low_pc) || dwarf_hasattr(&walk.die, DW_AT_ranges)))
            PGO_TRY(add_extents(job, unit, &walk.die));
    return walk.failed ? pgo_dwarf_error(job->binary->dwarf, &walk.die) : NULL;
}

struct pgo_error *pgo_subprograms_collect(struct pgo_binary *binary, const struct pgo_parallel *parallel) {
    struct job job = {.binary = binary};
    g_mutex_init(&job.lock);
    struct pgo_error *error = pgo_parallel_for(parallel, "reading debug information",
                                               pgo_dwarf_unit_count(binary->dwarf), scan_unit, &job);
    g_mutex_clear(&job.lock);
    return error;
}
