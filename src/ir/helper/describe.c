#include "ir/helper/describe.h"

#include "profile/discriminator.h"

/* An expression comes back to the same column within a few instructions, if at all. */
enum { REPEAT_WINDOW = 8 };

#define UNNUMBERED UINT32_MAX

/* The code of a function in the body at hand: the body's own, or that of one inlined call. */
struct copy {
    struct pgo_ir_function *function;
    const struct pgo_ir_location *inlined_at;
    uint32_t number;       /* given with its first mark */
    uint32_t called_block; /* the latest in which its call was marked */
    uint32_t probe_block;  /* the block in which `probe` holds */
    uint32_t probe;
};

/* A location, as a place in the copy that a profile would count it in. */
struct frame {
    struct copy *copy;
    const struct pgo_ir_location *location;
};

struct mark {
    struct copy *copy;
    const struct pgo_ir_function *callee;
    struct pgo_location location;
    uint32_t line, column;
    enum pgo_site_kind kind;
};

struct describer {
    enum pgo_ir_keys keys;
    struct pgo_buffer *out;
    /* Of the body at hand: */
    struct copy own;
    GHashTable *inlined_copies;
    uint32_t numbered_copies;
    /* Of the block at hand: */
    uint32_t block;
    PGO_VECTOR(struct mark) marks;
};

static guint hash_copy(const void *key) {
    return g_direct_hash(((const struct copy *)key)->inlined_at);
}

static gboolean same_copy(const void *left, const void *right) {
    const struct copy *a = left, *b = right;
    return a->inlined_at == b->inlined_at && a->function == b->function;
}

static struct copy new_copy(struct pgo_ir_function *function, const struct pgo_ir_location *inlined_at) {
    return (struct copy){.function = function,
                         .inlined_at = inlined_at,
                         .number = UNNUMBERED,
                         .called_block = PGO_NO_BLOCK,
                         .probe_block = PGO_NO_BLOCK};
}

static struct frame frame_of(struct describer *describer, const struct pgo_ir_location *location) {
    location = pgo_ir_counted_location(location, describer->keys);
    if (!location->inlined_at)
        return (struct frame){&describer->own, location};

    struct copy wanted = new_copy(location->function, location->inlined_at);
    struct copy *copy = g_hash_table_lookup(describer->inlined_copies, &wanted);
    if (!copy) {
        copy = g_memdup2(&wanted, sizeof wanted);
        g_hash_table_add(describer->inlined_copies, copy);
        copy->function->presence = MAX(copy->function->presence, PGO_IR_INLINED);
    }
    return (struct frame){copy, location};
}

static bool same_mark(const struct mark *a, const struct mark *b) {
    return a->column == b->column && a->line == b->line && a->copy == b->copy && a->kind == b->kind &&
           a->callee == b->callee && pgo_location_compare(a->location, b->location) == 0;
}

/* `probe` counts only if probes are the keys. */
static void add_mark(struct describer *describer, struct frame frame, uint32_t probe, enum pgo_site_kind kind,
                     const struct pgo_ir_function *callee) {
    bool by_probe = describer->keys == PGO_IR_KEYS_PROBES;
    struct mark mark = {.copy = frame.copy,
                        .callee = callee,
                        .location =
                            by_probe ? (struct pgo_location){probe, 0}
                                     : pgo_ir_line_key(frame.location, frame.copy->function, describer->keys),
                        .line = frame.location->line,
                        .column = frame.location->column,
                        .kind = kind};
    for (uint32_t back = 1; back <= MIN(describer->marks.len, REPEAT_WINDOW); back++)
        if (same_mark(&describer->marks.at[describer->marks.len - back], &mark))
            return;
    PGO_PUSH(describer->marks, mark);
}

static void add_plain_mark(struct describer *describer, struct copy *copy, uint32_t probe, uint32_t line) {
    add_mark(describer, (struct frame){copy, &(struct pgo_ir_location){.line = line}}, probe, PGO_SITE_PLAIN,
             NULL);
}

/* Marks the inlined calls that lead to `copy`, outermost first, once in each block. */
static void mark_callers(struct describer *describer, struct copy *copy) {
    if (!copy->inlined_at || copy->called_block == describer->block)
        return;
    copy->called_block = describer->block;
    struct frame caller = frame_of(describer, copy->inlined_at);
    mark_callers(describer, caller.copy);
    add_mark(describer, caller, pgo_discriminator_probe_index(copy->inlined_at->discriminator), PGO_SITE_CALL,
             copy->function);
}

static void mark_instruction(struct describer *describer, const struct pgo_ir_instruction *instruction) {
    if (!instruction->location.function && !(instruction->probe && describer->keys == PGO_IR_KEYS_PROBES))
        return;
    struct frame frame = frame_of(describer, &instruction->location);
    mark_callers(describer, frame.copy);
    if (instruction->probe || describer->keys != PGO_IR_KEYS_PROBES)
        add_mark(describer, frame, instruction->probe, instruction->kind, instruction->callee);
    else if (frame.copy->probe_block == describer->block)
        add_mark(describer, frame, frame.copy->probe, PGO_SITE_PLAIN, NULL);
}

/* Makes the probe the one that its copy's instructions mark, and returns that copy. Returns NULL for the
 * probe of a function that was inlined without debug information, since nothing tells where. */
static struct copy *enter_probe(struct describer *describer, const struct pgo_ir_instruction *probe) {
    struct copy *copy = frame_of(describer, &probe->location).copy;
    if (probe->probe_guid != copy->function->probe_guid)
        return NULL;
    copy->probe = probe->probe;
    copy->probe_block = describer->block;
    return copy;
}

/* An instruction goes with the latest probe of its copy in its block. Before any, it goes with the first. */
static void enter_first_probes(struct describer *describer, const struct pgo_ir_block *block) {
    if (block->probe) {
        describer->own.probe = block->probe;
        describer->own.probe_block = describer->block;
        add_plain_mark(describer, &describer->own, block->probe, 0);
        return;
    }
    for (uint32_t i = block->instructions.len; i--;)
        if (block->instructions.at[i].role == PGO_IR_BLOCK_PROBE)
            enter_probe(describer, &block->instructions.at[i]);
}

/* The prologue has these lines in machine code, though no instruction has them in IR. */
static void mark_prologue(struct describer *describer) {
    struct copy *own = &describer->own;
    if (!own->function->has_debug_info || (describer->keys == PGO_IR_KEYS_PROBES && !own->probe))
        return;
    add_plain_mark(describer, own, own->probe, own->function->line);
    if (own->function->scope_line)
        add_plain_mark(describer, own, own->probe, own->function->scope_line);
}

static void mark_block(struct describer *describer, const struct pgo_ir_block *block) {
    bool by_probe = describer->keys == PGO_IR_KEYS_PROBES;
    describer->marks.len = 0;
    if (by_probe)
        enter_first_probes(describer, block);
    if (describer->block == 0)
        mark_prologue(describer);
    PGO_FOREACH (instruction, block->instructions) {
        struct copy *probed;
        if (instruction->role != PGO_IR_BLOCK_PROBE) {
            mark_instruction(describer, instruction);
        } else if (by_probe && (probed = enter_probe(describer, instruction))) {
            /* A probe's own line is only borrowed from a neighbour. */
            mark_callers(describer, probed);
            add_plain_mark(describer, probed, instruction->probe, 0);
        }
    }
}

static void send_mark(struct describer *describer, const struct mark *mark) {
    if (mark->copy->number == UNNUMBERED)
        mark->copy->number = describer->numbered_copies++;
    struct pgo_buffer *out = describer->out;
    pgo_ir_send_number(out, mark->copy->function->index);
    pgo_ir_send_number(out, mark->copy->number);
    pgo_ir_send_number(out, mark->location.line_offset);
    pgo_ir_send_number(out, mark->location.discriminator);
    pgo_ir_send_number(out, mark->kind);
    pgo_ir_send_number(out, mark->line);
    pgo_ir_send_number(out, mark->column);
    if (mark->kind == PGO_SITE_CALL)
        pgo_ir_send_number(out, mark->callee->index);
}

static void send_body(struct describer *describer, const struct pgo_ir_body *body) {
    describer->own = new_copy(body->function, NULL);
    describer->numbered_copies = 0;
    g_hash_table_remove_all(describer->inlined_copies);
    pgo_ir_send_number(describer->out, body->cfg.block_count);
    for (describer->block = 0; describer->block < body->cfg.block_count; describer->block++) {
        struct pgo_blocks successors = pgo_neighbours(body->cfg.successors, describer->block);
        pgo_ir_send_number(describer->out, successors.len);
        PGO_FOREACH (successor, successors)
            pgo_ir_send_number(describer->out, *successor);
        mark_block(describer, &body->blocks[describer->block]);
        pgo_ir_send_number(describer->out, describer->marks.len);
        PGO_FOREACH (mark, describer->marks)
            send_mark(describer, mark);
    }
}

void pgo_ir_describe(struct pgo_ir_module *module, enum pgo_ir_keys keys, struct pgo_buffer *out) {
    /* The bodies go last, but only they tell which functions have inlined copies. */
    PGO_GUARD(pgo_buffer_deinit) struct pgo_buffer bodies = {0};
    g_autoptr(GHashTable) inlined_copies = g_hash_table_new_full(hash_copy, same_copy, g_free, NULL);
    struct describer describer = {.keys = keys, .out = &bodies, .inlined_copies = inlined_copies};
    PGO_FOREACH (function, module->functions)
        if ((*function)->body)
            send_body(&describer, (*function)->body);
    PGO_FREE(describer.marks);

    pgo_ir_send_number(out, module->functions.len);
    PGO_FOREACH (function, module->functions) {
        pgo_ir_send_string(out, (*function)->name->text);
        pgo_ir_send_number(out, (*function)->presence);
        pgo_ir_send_number(out, (*function)->line);
        pgo_ir_send_number(out, keys == PGO_IR_KEYS_PROBES ? (*function)->checksum : 0);
    }
    pgo_buffer_bytes(out, bodies.at, bodies.len);
}
