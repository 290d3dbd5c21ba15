/* The format is that of LLVM 19 to 22: bolt/docs/BAT.md. */
#include "binary/machine/translation.h"

#include "base/cursor.h"

struct reader {
    struct pgo_bolt_translation *translation;
    struct pgo_cursor in;
    uint64_t address; /* all addresses are distances from the one before */
};

static uint64_t next_address(struct reader *reader) {
    return reader->address += pgo_cursor_uleb(&reader->in);
}

/* The first landmarks, as far as they have only moved by `skew`, have no old offset but a bit for their kind.
 */
static void read_landmarks(struct reader *reader, struct pgo_rewritten *part, struct pgo_rewritten *whole,
                           uint64_t skew) {
    struct pgo_cursor *in = &reader->in;
    struct pgo_arena *arena = &reader->translation->arena;
    const uint64_t count = pgo_cursor_uleb(in), unmoved = pgo_cursor_uleb(in);
    const uint8_t *is_branch = pgo_cursor_take(in, unmoved / 8 + (unmoved % 8 != 0));
    uint64_t old = 0; /* an offset, and below it the bit for a branch */
    uint32_t block = 0;
    for (uint64_t i = 0; i < count && !in->failed; i++) {
        const uint64_t offset = next_address(reader) - part->start;
        old =
            i < unmoved ? (offset + skew) << 1 | (is_branch[i / 8] >> i % 8 & 1) : old + pgo_cursor_sleb(in);
        const struct pgo_landmark landmark = {offset, (uint32_t)old >> 1, old & 1};
        PGO_PUSH_IN(arena, part->landmarks, landmark);
        if (landmark.is_branch)
            continue;
        const uint64_t hash = pgo_cursor_u64(in);
        block += pgo_cursor_uleb(in);
        /* A block that BOLT made has no hash. */
        if (hash && block < whole->block_count)
            PGO_PUSH_IN(arena, whole->blocks, (struct pgo_old_block){landmark.old_offset, block, hash});
    }
}

static void read_wholes(struct reader *reader) {
    struct pgo_cursor *in = &reader->in;
    for (uint64_t left = pgo_cursor_uleb(in); left && !in->failed; left--) {
        struct pgo_rewritten whole = {.start = next_address(reader)};
        whole.whole_start = whole.start;
        whole.hash = pgo_cursor_u64(in);
        whole.block_count = pgo_cursor_uleb(in);
        uint64_t entries = pgo_cursor_uleb(in);
        read_landmarks(reader, &whole, &whole, 0);
        for (uint32_t offset = 0; entries && !in->failed; entries--)
            PGO_PUSH_IN(&reader->translation->arena, whole.entries, offset += pgo_cursor_uleb(in));
        PGO_PUSH(reader->translation->parts, whole);
    }
}

static void read_fragments(struct reader *reader) {
    struct pgo_cursor *in = &reader->in;
    const uint32_t wholes = reader->translation->parts.len;
    uint64_t index = 0;
    for (uint64_t left = pgo_cursor_uleb(in); left && !in->failed; left--) {
        struct pgo_rewritten part = {.start = next_address(reader)};
        index += pgo_cursor_uleb(in);
        if (index >= wholes) {
            pgo_cursor_fail(in);
            return;
        }
        struct pgo_rewritten *whole = &reader->translation->parts.at[index];
        part.whole_start = whole->start;
        read_landmarks(reader, &part, whole, pgo_cursor_uleb(in));
        PGO_PUSH(reader->translation->parts, part);
    }
}

static int by_start(const void *left, const void *right) {
    const struct pgo_rewritten *a = left, *b = right;
    return PGO_COMPARE(a->start, b->start) ?: PGO_COMPARE(a->whole_start, b->whole_start);
}

static int by_offset(const void *left, const void *right) {
    const struct pgo_old_block *a = left, *b = right;
    return PGO_COMPARE(a->offset, b->offset) ?: PGO_COMPARE(a->index, b->index);
}

struct pgo_error *pgo_bolt_translation_init(struct pgo_bolt_translation *translation,
                                            const struct pgo_elf *elf) {
    *translation = (struct pgo_bolt_translation){0};
    const struct pgo_elf_section *section = pgo_elf_section(elf, ".note.bolt_bat");
    if (!section)
        return pgo_error_advise(
            pgo_error_create("%s: BOLT has rewritten it, and left no record of where its code came from",
                             elf->file.path),
            "record the binary that BOLT was given, or run llvm-bolt with --enable-bat and record its "
            "output");

    g_autofree char *label = g_strconcat(elf->file.path, ": .note.bolt_bat", NULL);
    const struct pgo_origin origin = {section->bytes, label, "rewrite the binary with llvm-bolt 19 or later"};
    struct reader reader = {translation, pgo_cursor_over(&origin, section->size), 0};
    const uint64_t name_size = pgo_cursor_u32(&reader.in), size = pgo_cursor_u32(&reader.in);
    pgo_cursor_u32(&reader.in); /* the type of the note */
    pgo_cursor_take(&reader.in, (name_size + 3) / 4 * 4);
    reader.in = pgo_cursor_slice(&reader.in, size);
    read_wholes(&reader);
    read_fragments(&reader);
    /* Older formats have no mark, but do not come out even. */
    if (pgo_cursor_remaining(&reader.in))
        pgo_cursor_fail(&reader.in);
    PGO_TRY(pgo_cursor_check(&reader.in, "the address translation"));
    PGO_SORT(translation->parts, by_start);
    PGO_FOREACH (part, translation->parts)
        PGO_SORT(part->blocks, by_offset);
    return NULL;
}

void pgo_bolt_translation_deinit(struct pgo_bolt_translation *translation) {
    PGO_FREE(translation->parts);
    pgo_arena_deinit(&translation->arena);
}

const struct pgo_rewritten *pgo_bolt_translation_part(const struct pgo_bolt_translation *translation,
                                                      uint64_t start) {
    return PGO_FIND(part, translation->parts, PGO_COMPARE(part->start, start));
}

uint32_t pgo_old_offset(const struct pgo_rewritten *part, uint32_t offset, bool is_source) {
    const uint32_t after = pgo_landmarks_up_to(part, offset);
    if (!after)
        return offset;
    const struct pgo_landmark *landmark = &part->landmarks.at[after - 1];
    return landmark->old_offset + (is_source ? 0 : offset - landmark->offset);
}
