#include "binary/debug_image.h"

#include <libdeflate.h>
#include <sys/mman.h>
#include <zstd.h>

enum { COMPRESSED_WITH_ZSTD = 2 /* ELFCOMPRESS_ZSTD, which glibc has had only since 2.37 */ };

/* The largest first, so that the threads end together. The last two are never compressed. */
static const char *const wanted_sections[] = {
    ".debug_info",     ".debug_str",      ".debug_line",       ".debug_types",
    ".debug_rnglists", ".debug_ranges",   ".debug_addr",       ".debug_str_offsets",
    ".debug_abbrev",   ".debug_line_str", ".gnu_debugaltlink", ".shstrtab",
};

struct part {
    const struct pgo_elf_section *section;
    Elf64_Chdr compression; /* of an uncompressed section, only the size */
    size_t offset;          /* in the image */
};

struct job {
    const struct pgo_elf *elf;
    uint8_t *image;
    struct part parts[G_N_ELEMENTS(wanted_sections)];
    size_t part_count;
};

static bool inflate(const struct part *part, uint8_t *out) {
    const uint8_t *in = part->section->bytes + sizeof part->compression;
    size_t in_size = part->section->size - sizeof part->compression, out_size = part->compression.ch_size;
    if (part->compression.ch_type == COMPRESSED_WITH_ZSTD)
        return ZSTD_decompress(out, out_size, in, in_size) == out_size;
    struct libdeflate_decompressor *zlib = libdeflate_alloc_decompressor();
    bool done = zlib && part->compression.ch_type == ELFCOMPRESS_ZLIB &&
                libdeflate_zlib_decompress(zlib, in, in_size, out, out_size, NULL) == LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(zlib);
    return done;
}

static struct pgo_error *fill_part(void *context, size_t index, G_GNUC_UNUSED unsigned worker) {
    const struct job *job = context;
    const struct part *part = &job->parts[index];
    const struct pgo_elf_section *section = part->section;
    if (!section->is_compressed)
        memcpy(job->image + part->offset, section->bytes, section->size);
    else if (!inflate(part, job->image + part->offset))
        return pgo_elf_damage(job->elf, "%s does not decompress", section->name);
    pgo_file_evict(&job->elf->file, section->bytes - job->elf->file.bytes, section->size);
    return NULL;
}

/* Lays the wanted sections out from `*size` on, and moves that past them. */
static struct pgo_error *plan(struct job *job, size_t *size) {
    for (size_t i = 0; i < G_N_ELEMENTS(wanted_sections); i++) {
        const struct pgo_elf_section *section = pgo_elf_section(job->elf, wanted_sections[i]);
        if (!section)
            continue;
        struct part part = {section, {.ch_size = section->size}, *size};
        if (section->is_compressed && section->size < sizeof part.compression)
            return pgo_elf_damage(job->elf, "%s is cut short", section->name);
        if (section->is_compressed)
            memcpy(&part.compression, section->bytes, sizeof part.compression);
        if (__builtin_add_overflow(*size, part.compression.ch_size, size))
            return pgo_elf_damage(job->elf, "%s claims an impossible size", section->name);
        job->parts[job->part_count++] = part;
    }
    return NULL;
}

/* The file's header and section table, in which only the wanted sections have bytes. */
static void write_headers(const struct job *job, size_t section_count) {
    Elf64_Ehdr *header = memcpy(job->image, job->elf->file.bytes, sizeof *header);
    header->e_phoff = header->e_phnum = 0;
    header->e_shoff = sizeof *header;
    Elf64_Shdr *table = (Elf64_Shdr *)(header + 1);
    gelf_getshdr(elf_getscn(job->elf->handle, 0), &table[0]);
    for (size_t i = 1; i < section_count; i++)
        table[i] = (Elf64_Shdr){.sh_type = SHT_NOBITS};
    for (const struct part *part = job->parts; part < job->parts + job->part_count; part++) {
        Elf64_Shdr *entry = &table[part->section->index];
        gelf_getshdr(elf_getscn(job->elf->handle, part->section->index), entry);
        entry->sh_flags &= ~(uint64_t)SHF_COMPRESSED;
        entry->sh_offset = part->offset;
        entry->sh_size = part->compression.ch_size;
        entry->sh_addralign = 1;
    }
}

struct pgo_error *pgo_debug_image_init(struct pgo_debug_image *image, const struct pgo_elf *elf,
                                       const struct pgo_parallel *parallel) {
    *image = (struct pgo_debug_image){elf->file.bytes, elf->file.size, NULL};
    bool any_compressed = false;
    PGO_FOREACH (section, elf->sections)
        any_compressed |= section->is_compressed;
    size_t section_count;
    if (!any_compressed || elf_getshdrnum(elf->handle, &section_count) != 0)
        return NULL;

    struct job job = {.elf = elf};
    size_t size = sizeof(Elf64_Ehdr) + section_count * sizeof(Elf64_Shdr);
    PGO_TRY(plan(&job, &size));
    /* Pages are only taken as they are filled, so a false size in a damaged file costs nothing. */
    job.image = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (job.image == MAP_FAILED)
        return pgo_error_from_errno(elf->file.path, "make room for its decompressed debug information");
    *image = (struct pgo_debug_image){job.image, size, job.image};
    write_headers(&job, section_count);
    return pgo_parallel_for(parallel, NULL, job.part_count, fill_part, &job);
}

void pgo_debug_image_deinit(struct pgo_debug_image *image) {
    if (image->mapping)
        munmap(image->mapping, image->size);
    *image = (struct pgo_debug_image){0};
}
