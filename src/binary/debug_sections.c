#include "binary/debug_sections.h"

#include <libdeflate.h>
#include <zstd.h>

enum {
    COMPRESSED_WITH_ZSTD = 2, /* ELFCOMPRESS_ZSTD, which glibc has had only since 2.37 */
    MAX_RATIO = 1 << 15,      /* what zstd makes of a run of one byte */
    NAME_SIZE = 20,
};

/* The sections of a handle's file. */
enum { NAMES_SECTION = 1, FIRST_DEBUG_SECTION };

/* It doubles as the string table of a handle's file, whose first string has to be empty. */
static const char names[1 + PGO_DEBUG_KINDS][NAME_SIZE] = {
    "",
    ".debug_info",
    ".debug_str",
    ".debug_line",
    ".debug_types",
    ".debug_rnglists",
    ".debug_ranges",
    ".debug_addr",
    ".debug_str_offsets",
    ".debug_abbrev",
    ".debug_line_str",
    ".debug_cu_index",
};

struct job {
    struct pgo_debug_sections *sections;
    const struct pgo_elf_section *found[PGO_DEBUG_KINDS];
};

/* In a .dwo file, GCC gives each type unit a section of the same name as the compilation unit's. */
static const struct pgo_elf_section *find_section(const struct pgo_elf *elf, const char *name,
                                                  const char *suffix) {
    const struct pgo_elf_section *found = NULL;
    PGO_FOREACH (section, elf->sections) {
        /* GNU's old way to compress a section renames it to ".zdebug...". */
        const char *rest =
            section->name + (g_str_has_prefix(section->name, ".z") ? 2 : section->name[0] == '.');
        if (g_str_has_prefix(rest, name + 1) && strcmp(rest + strlen(name + 1), suffix) == 0 &&
            !(section->flags & SHF_GROUP))
            found = section;
    }
    return found;
}

/* Steps over the header of a compressed section. */
static Elf64_Chdr read_compression(const struct pgo_elf_section *section, struct pgo_cursor *in) {
    Elf64_Chdr header = {.ch_type = ELFCOMPRESS_ZLIB};
    if (section->is_compressed) {
        header.ch_type = pgo_cursor_u32(in);
        pgo_cursor_u32(in);
        header.ch_size = pgo_cursor_u64(in);
        pgo_cursor_u64(in); /* the alignment */
    } else {
        pgo_cursor_take(in, strlen("ZLIB"));
        header.ch_size = __builtin_bswap64(pgo_cursor_u64(in));
    }
    return header;
}

static bool inflate(Elf64_Chdr header, struct pgo_cursor in, void *out) {
    size_t size = pgo_cursor_remaining(&in);
    if (header.ch_type == COMPRESSED_WITH_ZSTD)
        return ZSTD_decompress(out, header.ch_size, in.at, size) == header.ch_size;
    struct libdeflate_decompressor *zlib = libdeflate_alloc_decompressor();
    bool done =
        zlib && header.ch_type == ELFCOMPRESS_ZLIB &&
        libdeflate_zlib_decompress(zlib, in.at, size, out, header.ch_size, NULL) == LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(zlib);
    return done;
}

static struct pgo_error *load(void *context, size_t kind, G_GNUC_UNUSED unsigned worker) {
    const struct job *job = context;
    struct pgo_debug_sections *sections = job->sections;
    const struct pgo_elf *elf = sections->elf;
    const struct pgo_elf_section *section = job->found[kind];
    struct pgo_origin *origin = &sections->origins[kind];
    *origin = (struct pgo_origin){
        section ? section->bytes : elf->file.bytes,
        g_strconcat(elf->file.path, ": ", section ? section->name : names[1 + kind], NULL),
        PGO_DAMAGED_BINARY_REMEDY};
    struct pgo_cursor in = sections->at[kind] = pgo_cursor_over(origin, section ? section->size : 0);
    if (!section || !(section->is_compressed || section->name[1] == 'z'))
        return NULL;

    Elf64_Chdr header = read_compression(section, &in);
    if (in.failed || header.ch_size / MAX_RATIO > section->size)
        return pgo_elf_damage(elf, "%s claims an impossible size", section->name);
    sections->inflated[kind] = g_try_malloc(header.ch_size + 1);
    if (!sections->inflated[kind])
        return pgo_error_from_errno(elf->file.path, "make room for its decompressed debug information");
    if (!inflate(header, in, sections->inflated[kind]))
        return pgo_elf_damage(elf, "%s does not decompress", section->name);
    pgo_file_evict(&elf->file, section->bytes - elf->file.bytes, section->size);
    origin->start = sections->inflated[kind];
    sections->at[kind] = pgo_cursor_over(origin, header.ch_size);
    return NULL;
}

struct pgo_error *pgo_debug_sections_init(struct pgo_debug_sections *sections, const struct pgo_elf *elf,
                                          bool is_split, const struct pgo_parallel *parallel) {
    *sections = (struct pgo_debug_sections){.elf = elf};
    struct job job = {.sections = sections};
    for (int kind = 0; kind < PGO_DEBUG_KINDS; kind++)
        job.found[kind] =
            find_section(elf, names[1 + kind], is_split && kind != PGO_DEBUG_CU_INDEX ? ".dwo" : "");
    return pgo_parallel_for(parallel, NULL, PGO_DEBUG_KINDS, load, &job);
}

void pgo_debug_sections_deinit(struct pgo_debug_sections *sections) {
    for (int kind = 0; kind < PGO_DEBUG_KINDS; kind++) {
        g_free((char *)sections->origins[kind].label);
        g_free(sections->inflated[kind]);
    }
}

/* libdw takes sections only from an ELF file, and a package's strings are too large to copy for each unit. So
 * a handle's file has just the names of its sections, and libelf is then told where their contents are. */
struct hollow_file {
    Elf64_Ehdr header;
    Elf64_Shdr sections[FIRST_DEBUG_SECTION + PGO_DEBUG_CU_INDEX]; /* libdw is not shown the index */
    char names[sizeof names];
};

static struct hollow_file *create_hollow_file(void) {
    struct hollow_file *file = g_new0(struct hollow_file, 1);
    file->header = (Elf64_Ehdr){
        .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
        .e_version = EV_CURRENT,
        .e_shoff = offsetof(struct hollow_file, sections),
        .e_shentsize = sizeof(Elf64_Shdr),
        .e_shnum = G_N_ELEMENTS(file->sections),
        .e_shstrndx = NAMES_SECTION,
    };
    file->sections[NAMES_SECTION] = (Elf64_Shdr){
        .sh_type = SHT_STRTAB, .sh_offset = offsetof(struct hollow_file, names), .sh_size = sizeof names};
    for (int kind = 0; kind < PGO_DEBUG_CU_INDEX; kind++)
        file->sections[FIRST_DEBUG_SECTION + kind] =
            (Elf64_Shdr){.sh_name = (1 + kind) * NAME_SIZE, .sh_type = SHT_PROGBITS};
    memcpy(file->names, names, sizeof names);
    return file;
}

/* libelf neither writes to nor frees a buffer that it is given. */
static bool lend_contents(Elf *file, const struct pgo_cursor *sections) {
    for (int kind = 0; kind < PGO_DEBUG_CU_INDEX; kind++) {
        Elf_Data *data = elf_getdata(elf_getscn(file, FIRST_DEBUG_SECTION + kind), NULL);
        if (!data)
            return false;
        data->d_buf = (void *)sections[kind].at;
        data->d_size = pgo_cursor_remaining(&sections[kind]);
    }
    return true;
}

Dwarf *pgo_debug_handle_open(const struct pgo_cursor *sections) {
    struct hollow_file *hollow = create_hollow_file();
    Elf *file = elf_memory((char *)hollow, sizeof *hollow);
    Dwarf *handle = lend_contents(file, sections) ? dwarf_begin_elf(file, DWARF_C_READ, NULL) : NULL;
    if (!handle) {
        elf_end(file);
        g_free(hollow);
    }
    return handle;
}

void pgo_debug_handle_close(Dwarf *handle) {
    if (!handle)
        return;
    Elf *file = dwarf_getelf(handle);
    void *hollow = elf_rawfile(file, NULL);
    dwarf_end(handle);
    elf_end(file);
    g_free(hollow);
}
