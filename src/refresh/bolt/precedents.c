#include "refresh/bolt/precedents.h"

#include "base/saturate.h"
#include "base/sort.h"
#include "refresh/bolt/numbers.h"

/* The ways to know a jump again, the surest first; and that to know a block. */
enum key_kind { BY_INLINED_PLACE, BY_PLACE, OF_BLOCK };
enum { JUMP_KEYS = OF_BLOCK };

struct precedent {
    uint64_t key;
    /* Of a jump: when the even one of its two conditions held, and when the odd one did. */
    uint64_t counts[2];
};

struct pgo_precedents {
    PGO_VECTOR(struct precedent) all; /* by key */
};

static uint64_t key_of(enum key_kind kind, uint32_t hash, uint8_t condition) {
    return hash ? (uint64_t)hash << 32 | kind << 8 | condition : 0;
}

/* NULL unless the block has two ways out, of which the first is that of this jump. */
static const struct pgo_machine_instruction *jump_of(struct pgo_block_ref ref) {
    const struct pgo_machine_body *body = ref.routine->function->body;
    const struct pgo_machine_instruction *last = pgo_machine_last(body, ref.block);
    if (last->role == PGO_ROLE_JUMP && last->offset > body->blocks.at[ref.block].offset)
        last--;
    bool forks =
        last->role == PGO_ROLE_CONDITIONAL && pgo_neighbours(body->cfg.successors, ref.block).len == 2;
    return forks || last->role == PGO_ROLE_CONDITIONAL_TAIL_CALL ? last : NULL;
}

/* 0 where the jump has none. A condition and its negation differ in the lowest bit, and share their keys. */
static void list_keys(struct pgo_block_ref ref, const struct pgo_machine_instruction *jump,
                      uint64_t keys[JUMP_KEYS]) {
    const struct pgo_machine_body *body = ref.routine->function->body;
    const struct pgo_provenance source = ref.routine->sources[jump - body->instructions.at];
    uint32_t hashes[JUMP_KEYS] = {source.place ? pgo_mix32(source.place, source.inlined) : 0, source.place};
    for (enum key_kind kind = 0; kind < OF_BLOCK; kind++)
        keys[kind] = key_of(kind, hashes[kind], jump->condition | 1);
}

static void add_jump(struct pgo_precedents *precedents, struct pgo_block_ref ref) {
    const struct pgo_machine_instruction *jump = jump_of(ref);
    const struct pgo_traffic *traffic = ref.routine->traffic;
    if (!jump || !traffic->blocks[ref.block])
        return;
    const struct pgo_taken *edges =
        &traffic->edges[ref.routine->function->body->cfg.successors.firsts[ref.block]];
    bool leaves = jump->role == PGO_ROLE_CONDITIONAL_TAIL_CALL;
    struct precedent precedent;
    precedent.counts[jump->condition & 1] =
        leaves ? traffic->blocks[ref.block] - edges[0].count : edges[0].count;
    precedent.counts[!(jump->condition & 1)] = edges[!leaves].count;
    uint64_t keys[JUMP_KEYS];
    list_keys(ref, jump, keys);
    for (enum key_kind kind = 0; kind < OF_BLOCK; kind++)
        if ((precedent.key = keys[kind]) && (precedent.counts[0] || precedent.counts[1]))
            PGO_PUSH(precedents->all, precedent);
}

typedef PGO_VECTOR(uint32_t) place_list;

static void add_places(struct pgo_precedents *precedents, struct pgo_block_ref ref, place_list *scratch) {
    const struct pgo_machine_block *block = &ref.routine->function->body->blocks.at[ref.block];
    scratch->len = 0;
    for (uint32_t i = block->first; i < block->end; i++)
        if (ref.routine->sources[i].place &&
            (i == block->first || ref.routine->sources[i - 1].place != ref.routine->sources[i].place))
            PGO_PUSH(*scratch, ref.routine->sources[i].place);
    if (scratch->len > 1)
        PGO_SORT_BY_KEY(place, *scratch, *place);
    PGO_FOREACH (place, *scratch)
        if (place == scratch->at || place[-1] != *place)
            PGO_PUSH(precedents->all, (struct precedent){key_of(OF_BLOCK, *place, 0),
                                                         {ref.routine->traffic->blocks[ref.block]}});
}

struct pgo_precedents *pgo_precedents_create(const struct pgo_build *old) {
    struct pgo_precedents *precedents = g_new0(struct pgo_precedents, 1);
    PGO_LOCAL(place_list, scratch);
    PGO_FOREACH (routine, old->routines) {
        if (!routine->traffic)
            continue;
        for (struct pgo_block_ref ref = {routine, 0}; ref.block < routine->function->body->blocks.len;
             ref.block++) {
            add_jump(precedents, ref);
            add_places(precedents, ref, &scratch);
        }
    }
    PGO_SORT_BY_KEY(precedent, precedents->all, precedent->key);
    uint32_t kept = 0;
    PGO_FOREACH (precedent, precedents->all) {
        if (kept == 0 || precedents->all.at[kept - 1].key != precedent->key)
            precedents->all.at[kept++] = *precedent;
        else
            for (int i = 0; i < 2; i++)
                pgo_accumulate(&precedents->all.at[kept - 1].counts[i], precedent->counts[i]);
    }
    precedents->all.len = kept;
    return precedents;
}

void pgo_precedents_destroy(struct pgo_precedents *precedents) {
    if (precedents)
        PGO_FREE(precedents->all);
    g_free(precedents);
}

static const struct precedent *find(const struct pgo_precedents *precedents, uint64_t key) {
    return PGO_FIND(precedent, precedents->all, PGO_COMPARE(precedent->key, key));
}

bool pgo_precedents_of_jump(const struct pgo_precedents *precedents, struct pgo_block_ref block,
                            uint64_t ret[2]) {
    const struct pgo_machine_instruction *jump = jump_of(block);
    if (!jump)
        return false;
    uint64_t keys[JUMP_KEYS];
    list_keys(block, jump, keys);
    for (enum key_kind kind = 0; kind < OF_BLOCK; kind++) {
        const struct precedent *precedent = find(precedents, keys[kind]);
        if (precedent) {
            ret[0] = precedent->counts[jump->condition & 1];
            ret[1] = precedent->counts[!(jump->condition & 1)];
            return true;
        }
    }
    return false;
}

struct pgo_weight pgo_precedents_of_block(const struct pgo_precedents *precedents,
                                          struct pgo_block_ref block) {
    const struct pgo_machine_block *code = &block.routine->function->body->blocks.at[block.block];
    PGO_LOCAL_VECTOR(uint64_t, counts);
    for (uint32_t i = code->first; i < code->end; i++) {
        const struct precedent *precedent =
            find(precedents, key_of(OF_BLOCK, block.routine->sources[i].place, 0));
        if (precedent)
            PGO_PUSH(counts, precedent->counts[0]);
    }
    /* The median, since instructions get moved into both hotter and colder blocks. */
    PGO_SORT_BY_KEY(count, counts, *count);
    return (struct pgo_weight){counts.len ? counts.at[(counts.len - 1) / 2] : 0, .is_known = counts.len};
}
