#include "binary/dwarf/sections.h"

#include <libdeflate.h>
#include <sys/mman.h>
#include <zstd.h>

enum {
    COMPRESSED_WITH_ZSTD = 2, /* ELFCOMPRESS_ZSTD, which glibc has had only since 2.37 */
    /* What each makes of a run of one byte. */
    MAX_ZLIB_RATIO = 1032,
    MAX_ZSTD_RATIO = 1 << 15,
    HUGE_PAGE_SIZE = 2 << 20,
};

static const char *const names[PGO_DEBUG_KINDS] = {
    ".debug_info", ".debug_str",         ".debug_line",   ".debug_rnglists", ".debug_ranges",
    ".debug_addr", ".debug_str_offsets", ".debug_abbrev", ".debug_line_str", ".debug_cu_index",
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

static bool is_compressed(const struct pgo_elf_section *section) {
    return section->is_compressed || section->name[1] == 'z';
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

/* Faulting small pages in would take half as long as inflating into them. */
static void *try_to_allocate(size_t size) {
    char *bytes = g_try_malloc(size + 1);
    const size_t skipped = -(uintptr_t)bytes % HUGE_PAGE_SIZE;
    if (bytes && size > skipped + HUGE_PAGE_SIZE)
        madvise(bytes + skipped, size - skipped, MADV_HUGEPAGE);
    return bytes;
}

static struct pgo_error *load(void *context, size_t kind, G_GNUC_UNUSED unsigned worker) {
    const struct job *job = context;
    struct pgo_debug_sections *sections = job->sections;
    const struct pgo_elf *elf = sections->elf;
    const struct pgo_elf_section *section = job->found[kind];
    struct pgo_origin *origin = &sections->origins[kind];
    *origin =
        (struct pgo_origin){section ? section->bytes : elf->file.bytes,
                            g_strconcat(elf->file.path, ": ", section ? section->name : names[kind], NULL),
                            PGO_DAMAGED_BINARY_REMEDY};
    struct pgo_cursor in = sections->at[kind] = pgo_cursor_over(origin, section ? section->size : 0);
    if (!section || !is_compressed(section))
        return NULL;

    Elf64_Chdr header = read_compression(section, &in);
    const size_t max_ratio = header.ch_type == COMPRESSED_WITH_ZSTD ? MAX_ZSTD_RATIO : MAX_ZLIB_RATIO;
    if (in.failed || header.ch_size / max_ratio > section->size)
        return pgo_elf_damage(elf, "%s claims an impossible size", section->name);
    sections->inflated[kind] = try_to_allocate(header.ch_size);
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
            find_section(elf, names[kind], is_split && kind != PGO_DEBUG_CU_INDEX ? ".dwo" : "");
    const bool is_worth_threads = job.found[PGO_DEBUG_INFO] && is_compressed(job.found[PGO_DEBUG_INFO]);
    return pgo_parallel_for(is_worth_threads ? parallel : &(struct pgo_parallel){.threads = 1}, NULL,
                            PGO_DEBUG_KINDS, load, &job);
}

void pgo_debug_sections_deinit(struct pgo_debug_sections *sections) {
    for (int kind = 0; kind < PGO_DEBUG_KINDS; kind++) {
        g_free((char *)sections->origins[kind].label);
        g_free(sections->inflated[kind]);
    }
}
