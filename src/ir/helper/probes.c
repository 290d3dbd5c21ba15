/* Ids run from 1 in the order of the blocks: a block takes one, then each of its calls. The exceptions all
 * serve one end: that ids and checksum do not depend on whether a call may throw. */
#include "ir/helper/probes.h"

#include <libdeflate.h>

/* A call's id has to fit its discriminator. At the first that would not, numbering stops altogether. */
enum { MAX_CALL_PROBE = 0xffff };

enum trait {
    RUNS_NORMALLY = 1,
    FOLLOWS_A_THROW = 2,
    IS_ORPHAN = 4, /* nothing jumps to it */
    CONTINUES_AN_INVOKE = 8,
};

static bool has_probed_calls(uint8_t traits) {
    return !(traits & IS_ORPHAN) && (traits & RUNS_NORMALLY || !(traits & FOLLOWS_A_THROW));
}

static bool has_own_probe(uint8_t traits) {
    return has_probed_calls(traits) && !(traits & CONTINUES_AN_INVOKE);
}

/* Gives `trait` to all that `start` reaches without an exception being thrown. */
static void spread(const struct pgo_ir_body *body, uint32_t start, enum trait trait, uint8_t *traits) {
    PGO_LOCAL_VECTOR(uint32_t, pending);
    traits[start] |= trait;
    PGO_PUSH(pending, start);
    while (pending.len) {
        struct pgo_blocks successors = pgo_neighbours(body->cfg.successors, pending.at[--pending.len]);
        PGO_FOREACH (next, successors) {
            if (traits[*next] & trait || body->blocks[*next].is_exception_pad)
                continue;
            traits[*next] |= trait;
            PGO_PUSH(pending, *next);
        }
    }
}

static uint8_t *find_traits(const struct pgo_ir_body *body) {
    uint8_t *traits = g_new0(uint8_t, body->cfg.block_count);
    spread(body, 0, RUNS_NORMALLY, traits);
    for (uint32_t block = 0; block < body->cfg.block_count; block++) {
        if (body->blocks[block].is_exception_pad)
            spread(body, block, FOLLOWS_A_THROW, traits);
        if (block != 0 && !pgo_neighbours(body->cfg.predecessors, block).len)
            traits[block] |= IS_ORPHAN;
        if (pgo_ir_ends_with_invoke(&body->blocks[block]))
            traits[pgo_neighbours(body->cfg.successors, block).at[0]] |= CONTINUES_AN_INVOKE;
    }
    return traits;
}

/* Returns how many calls took an id. */
static uint32_t number_probes(struct pgo_ir_body *body, const uint8_t *traits) {
    uint32_t latest = 0, calls = 0;
    for (uint32_t block = 0; block < body->cfg.block_count; block++) {
        if (!has_probed_calls(traits[block]))
            continue;
        if (has_own_probe(traits[block]))
            body->blocks[block].probe = ++latest;
        PGO_FOREACH (instruction, body->blocks[block].instructions) {
            if (!pgo_ir_is_call(instruction))
                continue;
            if (latest >= MAX_CALL_PROBE)
                return calls;
            latest++;
            calls++;
            /* Without debug information there is no discriminator to keep the id in. */
            if (body->function->has_debug_info)
                instruction->probe = latest;
        }
    }
    return calls;
}

/* The successors that `block` would have if no invoke had split it. */
static struct pgo_blocks unsplit_successors(const struct pgo_ir_body *body, const uint8_t *traits,
                                            uint32_t block) {
    /* The pieces can form a loop, which then has no way out. */
    for (uint32_t steps = 0; steps < body->cfg.block_count; steps++) {
        struct pgo_blocks successors = pgo_neighbours(body->cfg.successors, block);
        bool goes_on = successors.len == 1 && !has_own_probe(traits[successors.at[0]]);
        if (!goes_on && !pgo_ir_ends_with_invoke(&body->blocks[block]))
            return successors;
        block = successors.at[0];
    }
    return (struct pgo_blocks){0};
}

static uint64_t checksum(const struct pgo_ir_body *body, const uint8_t *traits, uint64_t calls) {
    PGO_LOCAL_VECTOR(uint32_t, targets);
    for (uint32_t block = 0; block < body->cfg.block_count; block++) {
        if (!has_own_probe(traits[block]))
            continue;
        struct pgo_blocks successors = unsplit_successors(body, traits, block);
        PGO_FOREACH (successor, successors)
            if (body->blocks[*successor].probe)
                PGO_PUSH(targets, GUINT32_TO_LE(body->blocks[*successor].probe));
    }
    uint64_t size = targets.len * sizeof *targets.at;
    /* LLVM's CRC-32 lacks the final inversion, and the top four bits are reserved. */
    uint32_t crc = ~libdeflate_crc32(0, targets.at, size);
    return (calls << 48 | size << 32 | crc) & UINT64_MAX >> 4;
}

void pgo_ir_predict_probes(struct pgo_ir_body *body) {
    g_autofree uint8_t *traits = find_traits(body);
    body->function->checksum = checksum(body, traits, number_probes(body, traits));
}
