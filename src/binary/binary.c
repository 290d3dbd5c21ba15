#include "binary/binary.h"

#include "binary/search.h"
#include "binary/subprograms.h"
#include "profile/suffix.h"

struct pgo_error *pgo_binary_open(const char *path, struct pgo_names *names, struct pgo_binary **ret) {
    PGO_OWNED(pgo_binary) *binary = g_new0(struct pgo_binary, 1);
    binary->names = names;
    PGO_TRY(pgo_elf_init(&binary->elf, path));
    binary->has_probes = pgo_binary_probe_file(binary);
    *ret = g_steal_pointer(&binary);
    return NULL;
}

struct pgo_error *pgo_binary_find_debug_file(struct pgo_binary *binary, struct pgo_finder *finder) {
    binary->finder = finder;
    if (pgo_elf_has_dwarf(&binary->elf) || !pgo_search_debug_file(finder, &binary->elf, &binary->debug_file))
        return NULL;
    binary->has_probes = pgo_binary_probe_file(binary);
    return pgo_elf_take_symbols(&binary->elf, &binary->debug_file.elf);
}

static bool holds_probes(const struct pgo_elf *elf) {
    return pgo_elf_section(elf, ".pseudo_probe") && pgo_elf_section(elf, ".pseudo_probe_desc");
}

const struct pgo_elf *pgo_binary_probe_file(const struct pgo_binary *binary) {
    if (holds_probes(&binary->elf))
        return &binary->elf;
    return holds_probes(&binary->debug_file.elf) ? &binary->debug_file.elf : NULL;
}

static const struct pgo_elf *dwarf_file(const struct pgo_binary *binary) {
    return binary->debug_file.elf.handle ? &binary->debug_file.elf : &binary->elf;
}

bool pgo_binary_has_debug_info(const struct pgo_binary *binary) {
    return binary->has_probes || pgo_elf_has_dwarf(dwarf_file(binary));
}

void pgo_binary_destroy(struct pgo_binary *binary) {
    if (!binary)
        return;
    PGO_FREE(binary->extents);
    PGO_FREE(binary->aliases);
    pgo_dwarf_destroy(binary->dwarf);
    pgo_elf_deinit(&binary->elf);
    pgo_finding_deinit(&binary->debug_file);
    g_free(binary);
}

const struct pgo_name *pgo_binary_profile_name(const struct pgo_binary *binary, const char *name,
                                               size_t len) {
    return pgo_names_intern(binary->names, name, pgo_profile_name_len(name, len));
}

static int by_start_then_entry(const void *left, const void *right) {
    const struct pgo_extent *a = left, *b = right;
    return PGO_COMPARE(a->start, b->start) ?: PGO_COMPARE(a->die.unit, b->die.unit) ?:
           PGO_COMPARE(a->die.offset, b->die.offset) ?: PGO_COMPARE(a->end, b->end);
}

/* Sorts the extents and makes them disjoint. Of those at one address, the first names the code. */
static void settle_extents(struct pgo_binary *binary) {
    PGO_SORT(binary->extents, by_start_then_entry);
    uint32_t count = 0;
    PGO_FOREACH (extent, binary->extents) {
        struct pgo_extent *previous = count ? &binary->extents.at[count - 1] : NULL;
        if (previous && previous->start == extent->start) {
            PGO_PUSH(binary->aliases, *extent);
            continue;
        }
        if (previous)
            previous->end = MIN(previous->end, extent->start);
        binary->extents.at[count++] = *extent;
    }
    binary->extents.len = count;
}

/* Probes need no debug information, so functions that lack it still have a profile. */
static void add_functions_of_symbols(struct pgo_binary *binary) {
    PGO_LOCAL_VECTOR(struct pgo_extent, found);
    uint64_t covered_to = 0;
    PGO_FOREACH (symbol, binary->elf.symbols) {
        if (!symbol->is_function || !symbol->size || symbol->vaddr < covered_to ||
            pgo_binary_extent_at(binary, symbol->vaddr))
            continue;
        const struct pgo_region *code = pgo_elf_code_at(&binary->elf, symbol->vaddr);
        covered_to = symbol->vaddr + MIN(symbol->size, code->vaddr + code->size - symbol->vaddr);
        size_t len = pgo_parent_name_len(symbol->name, strlen(symbol->name));
        PGO_PUSH(found, (struct pgo_extent){symbol->vaddr, covered_to,
                                            pgo_names_intern(binary->names, symbol->name, len),
                                            .die.unit = PGO_NO_UNIT});
    }
    PGO_FOREACH (extent, found)
        PGO_PUSH(binary->extents, *extent);
    settle_extents(binary);
}

static bool holds_own_symbol(const struct pgo_elf *elf, const struct pgo_extent *extent) {
    for (uint32_t i = pgo_elf_first_symbol(elf, extent->start);
         i < elf->symbols.len && elf->symbols.at[i].vaddr < extent->end; i++) {
        const char *name = elf->symbols.at[i].name;
        size_t len = pgo_profile_name_len(name, strlen(name));
        if (len == extent->function->len && memcmp(name, extent->function->text, len) == 0)
            return true;
    }
    return false;
}

/* An extent is the entry if it is the function's only one, or if a symbol of the function's name is in it. */
static void mark_entries(struct pgo_binary *binary) {
    g_autofree uint32_t *extent_counts = g_new0(uint32_t, pgo_names_count(binary->names));
    PGO_FOREACH (extent, binary->extents)
        extent_counts[extent->function->id]++;
    PGO_FOREACH (alias, binary->aliases)
        extent_counts[alias->function->id]++;
    PGO_FOREACH (extent, binary->extents)
        extent->is_entry = extent_counts[extent->function->id] == 1 || holds_own_symbol(&binary->elf, extent);
}

static bool is_split_after_gcc_lto(const struct pgo_dwarf *dwarf) {
    for (uint32_t i = 0; dwarf && i < pgo_dwarf_unit_count(dwarf); i++) {
        const struct pgo_cu *skeleton = pgo_dwarf_unit(dwarf, i)->skeleton;
        if (skeleton && g_str_has_suffix(skeleton->split_name, ".ltrans.dwo"))
            return true;
    }
    return false;
}

struct pgo_error *pgo_binary_explain_no_debug_info(const struct pgo_binary *binary) {
    const char *objection = binary->debug_file.elf.handle ? NULL : binary->debug_file.objection;
    return pgo_error_advise(
        pgo_error_create("%s: no debug information for any function%s%s", binary->elf.file.path,
                         objection ? "; " : "", objection ?: ""),
        "%s",
        is_split_after_gcc_lto(binary->dwarf)
            ? "GCC cannot combine -flto and -gsplit-dwarf: link without the latter"
            : "build with -g, or name the folder that holds its debug file with --debug-dir");
}

struct pgo_error *pgo_binary_find_functions(struct pgo_binary *binary, const struct pgo_parallel *parallel) {
    PGO_TRY(pgo_dwarf_create(&binary->elf, dwarf_file(binary), binary->finder, parallel, &binary->dwarf));
    PGO_TRY(pgo_subprograms_collect(binary, parallel));
    settle_extents(binary);
    if (binary->has_probes)
        add_functions_of_symbols(binary);
    if (binary->extents.len == 0)
        return pgo_binary_explain_no_debug_info(binary);
    mark_entries(binary);
    return NULL;
}
