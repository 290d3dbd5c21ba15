#include "binary/dwarf.h"

#include "binary/debug_image.h"
#include "binary/line_header.h"

#include <dwarf.h>
#include <inttypes.h>

struct handle {
    Elf *elf;
    Dwarf *dwarf;
};

struct section {
    struct pgo_origin origin;
    size_t size;
};

struct pgo_dwarf {
    const struct pgo_elf *elf;
    struct pgo_debug_image image;
    struct handle *handles; /* opened on first use */
    unsigned handle_count;
    PGO_VECTOR(Dwarf_Off) units;
    struct section lines, strings, line_strings;
    GMutex lock;       /* over `files` */
    GHashTable *files; /* from the offset of a line table to its pgo_paths */
};

struct pgo_error *pgo_dwarf_error(const struct pgo_dwarf *dwarf, Dwarf_Die *die) {
    const char *cause = dwarf_errmsg(-1);
    if (!die)
        return pgo_elf_damage(dwarf->elf, "its debug information: %s", cause);
    return pgo_elf_damage(dwarf->elf, ".debug_info, entry 0x%" PRIx64 ": %s", dwarf_dieoffset(die), cause);
}

/* NULL on failure, which libdw's functions pass on. */
static Dwarf *handle_of(struct pgo_dwarf *dwarf, unsigned worker) {
    struct handle *handle = &dwarf->handles[worker];
    if (!handle->elf) {
        handle->elf = elf_memory((char *)dwarf->image.bytes, dwarf->image.size);
        handle->dwarf = dwarf_begin_elf(handle->elf, DWARF_C_READ, NULL);
    }
    return handle->dwarf;
}

static struct pgo_error *list_units(struct pgo_dwarf *dwarf) {
    Dwarf *handle = handle_of(dwarf, 0);
    if (!handle)
        return pgo_dwarf_error(dwarf, NULL);
    Dwarf_CU *unit = NULL;
    Dwarf_Die root;
    uint8_t type;
    int status;
    while ((status = dwarf_get_units(handle, unit, &unit, NULL, &type, &root, NULL)) == 0)
        if (type == DW_UT_compile || type == DW_UT_skeleton)
            PGO_PUSH(dwarf->units, dwarf_dieoffset(&root));
    return status < 0 ? pgo_dwarf_error(dwarf, NULL) : NULL;
}

/* Empty if there is none. */
static struct section find_section(const struct pgo_dwarf *dwarf, const char *name) {
    const struct pgo_elf_section *section = pgo_elf_section(dwarf->elf, name);
    GElf_Shdr header = {0};
    if (section)
        gelf_getshdr(elf_getscn(dwarf->handles[0].elf, section->index), &header);
    return (struct section){{dwarf->image.bytes + header.sh_offset,
                             g_strconcat(dwarf->elf->file.path, ": ", name, NULL), PGO_DAMAGED_BINARY_REMEDY},
                            header.sh_size};
}

static struct pgo_cursor cursor_over(const struct section *section) {
    return pgo_cursor_over(&section->origin, section->size);
}

static void destroy_paths(void *paths) {
    PGO_FREE(*(pgo_paths *)paths);
    g_free(paths);
}

struct pgo_error *pgo_dwarf_create(const struct pgo_elf *elf, const struct pgo_parallel *parallel,
                                   struct pgo_dwarf **ret) {
    if (pgo_elf_section(elf, ".zdebug_info"))
        return pgo_error_advise(
            pgo_error_create("%s: its debug information is compressed in GNU's old format", elf->file.path),
            "convert it with `objcopy --decompress-debug-sections`");
    PGO_OWNED(pgo_dwarf) *dwarf = g_new0(struct pgo_dwarf, 1);
    dwarf->elf = elf;
    g_mutex_init(&dwarf->lock);
    dwarf->files = g_hash_table_new_full(NULL, NULL, NULL, destroy_paths);
    dwarf->handle_count = pgo_parallel_workers(parallel);
    dwarf->handles = g_new0(struct handle, dwarf->handle_count);
    if (pgo_elf_section(elf, ".debug_info")) {
        PGO_TRY(pgo_debug_image_init(&dwarf->image, elf, parallel));
        PGO_TRY(list_units(dwarf));
        dwarf->lines = find_section(dwarf, ".debug_line");
        dwarf->strings = find_section(dwarf, ".debug_str");
        dwarf->line_strings = find_section(dwarf, ".debug_line_str");
    }
    *ret = g_steal_pointer(&dwarf);
    return NULL;
}

void pgo_dwarf_destroy(struct pgo_dwarf *dwarf) {
    if (!dwarf)
        return;
    for (unsigned i = 0; i < dwarf->handle_count; i++) {
        dwarf_end(dwarf->handles[i].dwarf);
        elf_end(dwarf->handles[i].elf);
    }
    g_free(dwarf->handles);
    g_free((char *)dwarf->lines.origin.label);
    g_free((char *)dwarf->strings.origin.label);
    g_free((char *)dwarf->line_strings.origin.label);
    g_hash_table_unref(dwarf->files);
    g_mutex_clear(&dwarf->lock);
    PGO_FREE(dwarf->units);
    pgo_debug_image_deinit(&dwarf->image);
    g_free(dwarf);
}

uint32_t pgo_dwarf_unit_count(const struct pgo_dwarf *dwarf) {
    return dwarf->units.len;
}

/* The unit's entry in the binary itself: in split DWARF, the skeleton. */
static struct pgo_error *find_unit(struct pgo_dwarf *dwarf, unsigned worker, uint32_t unit, Dwarf_Die *ret) {
    return dwarf_offdie(handle_of(dwarf, worker), dwarf->units.at[unit], ret) ? NULL
                                                                              : pgo_dwarf_error(dwarf, NULL);
}

static struct pgo_error *missing_dwo(const struct pgo_dwarf *dwarf, Dwarf_Die *skeleton) {
    Dwarf_Attribute attribute;
    const char *name = dwarf_formstring(dwarf_attr(skeleton, DW_AT_dwo_name, &attribute)
                                            ?: dwarf_attr(skeleton, DW_AT_GNU_dwo_name, &attribute));
    const char *folder = dwarf_formstring(dwarf_attr(skeleton, DW_AT_comp_dir, &attribute));
    return pgo_error_advise(
        pgo_error_create("%s: its debug information in %s is missing, or from another build",
                         dwarf->elf->file.path, name ?: "a .dwo file"),
        "put the .dwo files back under %s, or build without -gsplit-dwarf",
        folder ?: "the folder of the build");
}

struct pgo_error *pgo_dwarf_unit(struct pgo_dwarf *dwarf, unsigned worker, uint32_t unit, Dwarf_Die *ret) {
    PGO_TRY(find_unit(dwarf, worker, unit, ret));
    Dwarf_Die split;
    uint8_t type;
    if (dwarf_cu_info(ret->cu, NULL, &type, NULL, &split, NULL, NULL, NULL) != 0)
        return pgo_dwarf_error(dwarf, ret);
    if (type == DW_UT_skeleton && !split.addr)
        return missing_dwo(dwarf, ret);
    if (type == DW_UT_skeleton)
        *ret = split;
    return NULL;
}

struct pgo_error *pgo_dwarf_die(struct pgo_dwarf *dwarf, unsigned worker, struct pgo_die_ref ref,
                                Dwarf_Die *ret) {
    Dwarf_Die root;
    PGO_TRY(pgo_dwarf_unit(dwarf, worker, ref.unit, &root));
    return dwarf_offdie(dwarf_cu_getdwarf(root.cu), ref.offset, ret) ? NULL : pgo_dwarf_error(dwarf, &root);
}

struct pgo_error *pgo_dwarf_producer(struct pgo_dwarf *dwarf, unsigned worker, uint32_t unit,
                                     const char **ret) {
    Dwarf_Die root;
    PGO_TRY(pgo_dwarf_unit(dwarf, worker, unit, &root));
    Dwarf_Attribute attribute;
    *ret = dwarf_formstring(dwarf_attr(&root, DW_AT_producer, &attribute)) ?: "";
    return NULL;
}

struct pgo_error *pgo_dwarf_line_table(struct pgo_dwarf *dwarf, unsigned worker, uint32_t unit,
                                       struct pgo_cursor *ret) {
    Dwarf_Die root;
    PGO_TRY(find_unit(dwarf, worker, unit, &root));
    Dwarf_Attribute attribute;
    Dwarf_Word offset = dwarf->lines.size;
    if (dwarf_attr(&root, DW_AT_stmt_list, &attribute) && dwarf_formudata(&attribute, &offset) != 0)
        return pgo_dwarf_error(dwarf, &root);
    *ret = cursor_over(&dwarf->lines);
    pgo_cursor_take(ret, offset);
    return pgo_cursor_check(ret, "the section");
}

static pgo_paths *list_files(const struct pgo_dwarf *dwarf, struct pgo_names *names, Dwarf_Die *unit,
                             Dwarf_Word offset) {
    Dwarf_Attribute attribute;
    const struct pgo_path_sources sources = {cursor_over(&dwarf->strings), cursor_over(&dwarf->line_strings),
                                             dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute))
                                                 ?: ""};
    struct pgo_cursor table = cursor_over(&dwarf->lines);
    pgo_cursor_take(&table, offset);
    struct pgo_line_header header;
    pgo_paths *files = g_new0(pgo_paths, 1);
    struct pgo_error *error = pgo_line_header_read(table, &header);
    if (!error)
        pgo_line_header_list_files(&header, &sources, names, files);
    pgo_error_destroy(error);
    return files;
}

const struct pgo_name *pgo_dwarf_source_file(struct pgo_dwarf *dwarf, struct pgo_names *names, Dwarf_CU *unit,
                                             size_t index) {
    Dwarf_Die root, skeleton;
    uint8_t type;
    if (dwarf_cu_info(unit, NULL, &type, &root, &skeleton, NULL, NULL, NULL) != 0)
        return NULL;
    if (type == DW_UT_split_compile && skeleton.addr)
        root = skeleton;
    Dwarf_Attribute attribute;
    Dwarf_Word offset;
    if (dwarf_formudata(dwarf_attr(&root, DW_AT_stmt_list, &attribute), &offset) != 0)
        return NULL;
    g_mutex_lock(&dwarf->lock);
    pgo_paths *files = g_hash_table_lookup(dwarf->files, GSIZE_TO_POINTER(offset));
    if (!files) {
        files = list_files(dwarf, names, &root, offset);
        g_hash_table_insert(dwarf->files, GSIZE_TO_POINTER(offset), files);
    }
    g_mutex_unlock(&dwarf->lock);
    return index < files->len ? files->at[index] : NULL;
}

const char *pgo_die_function_name(Dwarf_Die *die) {
    Dwarf_Attribute attribute;
    const char *name = dwarf_formstring(dwarf_attr_integrate(die, DW_AT_linkage_name, &attribute)
                                            ?: dwarf_attr_integrate(die, DW_AT_MIPS_linkage_name, &attribute)
                                            ?: dwarf_attr_integrate(die, DW_AT_name, &attribute));
    return name && *name ? name : NULL;
}
