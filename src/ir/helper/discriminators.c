/* The first block to use a line of a file keeps discriminator 0, and each later block takes the line's next
 * number. After all blocks, so does each call that follows another on its line in its block. */
#include "ir/helper/discriminators.h"

enum { MAX_BASE = 0xfff };

struct source_line {
    const struct pgo_name *file;
    uint32_t line;
    uint32_t discriminator; /* the highest so far */
    uint32_t latest_block, latest_calling_block;
};

struct source_lines {
    GHashTable *all;
    struct source_line *latest;
    struct pgo_arena arena;
};

static void source_lines_deinit(struct source_lines *lines) {
    g_hash_table_unref(lines->all);
    pgo_arena_deinit(&lines->arena);
}

static guint hash_line(const void *key) {
    const struct source_line *line = key;
    return line->file->hash + line->line;
}

static gboolean same_line(const void *left, const void *right) {
    const struct source_line *a = left, *b = right;
    return a->line == b->line && a->file == b->file;
}

static struct source_line *find_line(struct source_lines *lines, const struct pgo_ir_location *location,
                                     uint32_t block) {
    struct source_line wanted = {.file = location->file,
                                 .line = location->line,
                                 .latest_block = block,
                                 .latest_calling_block = PGO_NO_BLOCK};
    if (!lines->latest || !same_line(lines->latest, &wanted))
        lines->latest = g_hash_table_lookup(lines->all, &wanted);
    if (!lines->latest) {
        lines->latest = pgo_arena_copy(&lines->arena, &wanted, sizeof wanted);
        g_hash_table_add(lines->all, lines->latest);
    }
    return lines->latest;
}

/* The inverse of pgo_discriminator_first_field(). */
static uint32_t pack_base(uint32_t base) {
    return (base & 0x1f) << 1 | (base > 0x1f ? 0x40 | (base & 0xfe0) << 2 : 0);
}

/* A number that does not fit leaves the location as it was. */
static void assign(struct pgo_ir_location *location, uint32_t number, bool flow_sensitive) {
    if (flow_sensitive)
        location->discriminator = number;
    else if (number <= MAX_BASE)
        location->discriminator = pack_base(number);
}

static void tell_blocks_apart(struct source_lines *lines, const struct pgo_ir_body *body, uint32_t block,
                              bool flow_sensitive) {
    PGO_FOREACH (instruction, body->blocks[block].instructions) {
        if (!instruction->location.function || instruction->role == PGO_IR_INTRINSIC ||
            instruction->role == PGO_IR_BLOCK_PROBE)
            continue;
        struct source_line *line = find_line(lines, &instruction->location, block);
        line->discriminator += line->latest_block != block;
        line->latest_block = block;
        if (line->discriminator)
            assign(&instruction->location, line->discriminator, flow_sensitive);
    }
}

static void tell_calls_apart(struct source_lines *lines, const struct pgo_ir_body *body, uint32_t block,
                             bool flow_sensitive) {
    PGO_FOREACH (instruction, body->blocks[block].instructions) {
        if (!instruction->location.function ||
            (instruction->role != PGO_IR_CALL && instruction->role != PGO_IR_INVOKE))
            continue;
        struct source_line *line = find_line(lines, &instruction->location, block);
        if (line->latest_calling_block == block)
            assign(&instruction->location, ++line->discriminator, flow_sensitive);
        line->latest_calling_block = block;
    }
}

void pgo_ir_predict_discriminators(struct pgo_ir_body *body, bool flow_sensitive) {
    if (!body->function->has_debug_info)
        return;
    PGO_GUARD(source_lines_deinit)
    struct source_lines lines = {.all = g_hash_table_new(hash_line, same_line)};
    for (uint32_t block = 0; block < body->cfg.block_count; block++)
        tell_blocks_apart(&lines, body, block, flow_sensitive);
    for (uint32_t block = 0; block < body->cfg.block_count; block++)
        tell_calls_apart(&lines, body, block, flow_sensitive);
}
