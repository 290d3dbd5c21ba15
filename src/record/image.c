#include "record/image.h"

#include "base/cursor.h"
#include "record/proc.h"

#include <elf.h>
#include <xxhash.h>

enum { MAX_SEGMENTS = 64, MAX_NOTES_SIZE = 4096, DIGESTED_SIZE = 1024 };

/* Without a build id, the sizes of the segments nearly always tell two builds apart. */
static uint64_t digest_of(pid_t tid, uint64_t address) {
    char start[DIGESTED_SIZE];
    return pgo_proc_peek(tid, address, start, sizeof start) ? XXH3_64bits(start, sizeof start) : 0;
}

static void skip_padding(struct pgo_cursor *in, size_t alignment) {
    pgo_cursor_take(in, -pgo_cursor_position(in) % alignment);
}

static void find_build_id(pid_t tid, uint64_t address, const Elf64_Phdr *segment, struct pgo_image *image) {
    uint8_t notes[MAX_NOTES_SIZE];
    size_t size = MIN(segment->p_filesz, sizeof notes), alignment = segment->p_align == 8 ? 8 : 4;
    if (!pgo_proc_peek(tid, address, notes, size))
        return;
    const struct pgo_origin origin = {.start = notes};
    for (struct pgo_cursor in = pgo_cursor_over(&origin, size); pgo_cursor_remaining(&in);) {
        uint32_t name_size = pgo_cursor_u32(&in), id_size = pgo_cursor_u32(&in), type = pgo_cursor_u32(&in);
        const char *name = pgo_cursor_take(&in, name_size);
        skip_padding(&in, alignment);
        const uint8_t *id = pgo_cursor_take(&in, id_size);
        if (!in.failed && type == NT_GNU_BUILD_ID && name_size == sizeof ELF_NOTE_GNU &&
            memcmp(name, ELF_NOTE_GNU, name_size) == 0) {
            image->build_id = pgo_build_id_of(id, id_size);
            image->build_id_size = MIN(id_size, sizeof image->build_id);
            image->build_id_address = address + (id - notes);
        }
        skip_padding(&in, alignment);
    }
}

struct pgo_image pgo_image_at(pid_t tid, uint64_t address) {
    Elf64_Ehdr header;
    Elf64_Phdr segments[MAX_SEGMENTS];
    if (!pgo_proc_peek(tid, address, &header, sizeof header) ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_ident[EI_CLASS] != ELFCLASS64 ||
        header.e_phnum > MAX_SEGMENTS ||
        !pgo_proc_peek(tid, address + header.e_phoff, segments, header.e_phnum * sizeof *segments))
        return (struct pgo_image){0};

    uint64_t linked_at = UINT64_MAX;
    for (unsigned i = 0; i < header.e_phnum; i++)
        if (segments[i].p_type == PT_LOAD && linked_at == UINT64_MAX)
            linked_at = segments[i].p_vaddr - segments[i].p_offset;
    struct pgo_image image = {.address = address, .digest = digest_of(tid, address)};
    for (unsigned i = 0; i < header.e_phnum; i++)
        if (segments[i].p_type == PT_NOTE)
            find_build_id(tid, address + segments[i].p_vaddr - linked_at, &segments[i], &image);
    return image;
}

bool pgo_image_is_unchanged(pid_t tid, const struct pgo_image *image) {
    if (!image->build_id_size)
        return digest_of(tid, image->address) == image->digest;
    struct pgo_build_id id = {0};
    return pgo_proc_peek(tid, image->build_id_address, &id, image->build_id_size) &&
           pgo_build_id_equal(&id, &image->build_id);
}
