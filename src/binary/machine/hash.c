#include "binary/machine/hash.h"

#include "base/buffer.h"

#include <xxhash.h>

static void put_names(const struct pgo_machine_body *body, const struct pgo_machine_block *block,
                      struct pgo_buffer *text) {
    char *at = pgo_buffer_room(text, (size_t)(block->end - block->first) * PGO_X86_MAX_NAME_SIZE);
    for (uint32_t i = block->first; i < block->end; i++)
        if (body->instructions.at[i].role != PGO_ROLE_JUMP)
            at = pgo_x86_put_name(at, body->instructions.at[i].opcode);
    pgo_buffer_end_at(text, at);
}

uint64_t pgo_machine_function_hash(const struct pgo_machine_body *body, bool in_dfs_order) {
    PGO_LOCAL(pgo_block_order, order);
    order = pgo_machine_block_order(body, in_dfs_order);
    PGO_GUARD(pgo_buffer_deinit) struct pgo_buffer text = {0};
    PGO_FOREACH (block, order)
        put_names(body, &body->blocks.at[*block], &text);
    return XXH3_64bits(text.at, text.len);
}

typedef PGO_VECTOR(const char *) words;

static int alphabetically(const void *left, const void *right) {
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

/* Of the set of mnemonics, which outlasts most changes to a block. */
static uint64_t loose_hash(const struct pgo_machine_body *body, const struct pgo_machine_block *block,
                           words *mnemonics, struct pgo_buffer *text) {
    mnemonics->len = text->len = 0;
    for (uint32_t i = block->first; i < block->end; i++) {
        const struct pgo_machine_instruction *instruction = &body->instructions.at[i];
        if (instruction->role == PGO_ROLE_CONDITIONAL || instruction->role == PGO_ROLE_CONDITIONAL_TAIL_CALL)
            PGO_PUSH(*mnemonics, "JMP");
        else if (instruction->role != PGO_ROLE_NOP && instruction->role != PGO_ROLE_JUMP)
            PGO_PUSH(*mnemonics, pgo_x86_mnemonic(instruction->opcode));
    }
    PGO_SORT(*mnemonics, alphabetically);
    PGO_FOREACH (mnemonic, *mnemonics)
        if (mnemonic == mnemonics->at || strcmp(mnemonic[-1], *mnemonic) != 0)
            pgo_buffer_string(text, *mnemonic);
    return XXH3_64bits(text->at, text->len);
}

/* Each step is CityHash's reduction of 128 bits to 64. */
static uint8_t hash_of_neighbours(struct pgo_blocks neighbours, const uint64_t *loose) {
    const uint64_t multiplier = 0x9ddfea08eb382d69;
    uint64_t hash = 0;
    for (uint32_t i = 0; i < neighbours.len; i++) {
        for (int round = 0; round < 2; round++) {
            hash = (hash ^ loose[neighbours.at[i]]) * multiplier;
            hash ^= hash >> 47;
        }
        hash *= multiplier;
    }
    return hash;
}

uint64_t *pgo_machine_block_hashes(const struct pgo_machine_body *body) {
    g_autofree uint64_t *loose = g_new(uint64_t, body->blocks.len);
    PGO_LOCAL(words, mnemonics);
    PGO_GUARD(pgo_buffer_deinit) struct pgo_buffer text = {0};
    for (uint32_t block = 0; block < body->blocks.len; block++)
        loose[block] = loose_hash(body, &body->blocks.at[block], &mnemonics, &text);

    uint64_t *hashes = g_new(uint64_t, body->blocks.len);
    for (uint32_t block = 0; block < body->blocks.len; block++) {
        uint64_t before = hash_of_neighbours(pgo_neighbours(body->cfg.predecessors, block), loose);
        uint64_t after = hash_of_neighbours(pgo_neighbours(body->cfg.successors, block), loose);
        hashes[block] = after << 56 | before << 48 | (loose[block] & 0xffff) << 16 |
                        (body->blocks.at[block].offset & 0xffff);
    }
    return hashes;
}

bool pgo_machine_hash_is_tail_call(uint64_t block_hash) {
    const char *mnemonic = pgo_x86_mnemonic(PGO_X86_JMP_4);
    return block_hash >> 56 == 0 &&
           (uint16_t)(block_hash >> 16) == (uint16_t)XXH3_64bits(mnemonic, strlen(mnemonic));
}
