#include "refresh/bolt/graphs.h"

#include "isa/x86.h"
#include "refresh/bolt/numbers.h"

enum { MAX_BLOCKS_PASSED = 4 };

/* Keeps hashes of different things apart. Those from BRANCH on are of the jump that ends a block, and weigh
 * double: they decide what its edges mean. */
enum kind {
    ENTRY,
    OPERATION,
    OPCODE_PAIR,
    OPCODES,
    BYTES,
    CALLEE,
    PLACE,
    INLINED,
    BRANCH,
    BRANCH_INLINED,
    TEST,
    EXACT_TEST
};

static bool does_work(const struct pgo_machine_instruction *instruction) {
    return instruction->role != PGO_ROLE_NOP && instruction->role != PGO_ROLE_JUMP;
}

bool pgo_block_only_passes_on(const struct pgo_machine_body *body, uint32_t block) {
    for (uint32_t i = body->blocks.at[block].first; i < body->blocks.at[block].end; i++)
        if (does_work(&body->instructions.at[i]))
            return false;
    return pgo_neighbours(body->cfg.successors, block).len == 1;
}

bool pgo_bodies_are_alike(const struct pgo_machine_body *a, const struct pgo_machine_body *b) {
    if (a->blocks.len != b->blocks.len || a->instructions.len != b->instructions.len)
        return false;
    for (uint32_t i = 0; i < a->instructions.len; i++)
        if (a->instructions.at[i].opcode != b->instructions.at[i].opcode ||
            a->instructions.at[i].role != b->instructions.at[i].role ||
            a->instructions.at[i].condition != b->instructions.at[i].condition)
            return false;
    for (uint32_t block = 0; block < a->blocks.len; block++) {
        struct pgo_blocks these = pgo_neighbours(a->cfg.successors, block),
                          those = pgo_neighbours(b->cfg.successors, block);
        if (a->blocks.at[block].end != b->blocks.at[block].end || these.len != those.len ||
            (these.len && memcmp(these.at, those.at, these.len * sizeof *these.at) != 0))
            return false;
    }
    return true;
}

static void add(struct pgo_graph *graph, uint32_t block, enum kind kind, uint32_t hash) {
    if (hash)
        PGO_PUSH(graph->traits, (struct pgo_trait){pgo_mix32(hash, kind), block, kind >= BRANCH ? 2 : 1});
}

/* The same for two partners. */
static uint32_t hash_callee(const struct pgo_routine *callee) {
    return callee ? (uint32_t)(callee->function->fdata_name->hash +
                               (callee->partner ?: callee)->function->fdata_name->hash)
                  : 0;
}

static uint32_t hash_bytes(const struct pgo_routine *routine,
                           const struct pgo_machine_instruction *instruction) {
    uint32_t hash = 0;
    for (uint32_t i = 0; i < instruction->size; i++)
        hash = hash * 257 + routine->function->bytes[instruction->offset + i];
    return hash;
}

/* The opcode and the constants outlast a change of registers. */
static uint32_t hash_operation(const struct pgo_routine *routine,
                               const struct pgo_machine_instruction *instruction) {
    struct pgo_x86_constants constants =
        pgo_x86_constants(routine->function->bytes + instruction->offset, instruction->size);
    return pgo_mix32(pgo_mix32(instruction->opcode, (uint32_t)constants.immediate),
                     (uint32_t)constants.field);
}

static void add_block(struct pgo_graph *graph, const struct pgo_build *build,
                      const struct pgo_routine *routine, uint32_t block) {
    const struct pgo_provenance *sources = routine->sources;
    const struct pgo_machine_body *body = routine->function->body;
    uint32_t opcodes = 0, previous = 0, previous_operation = 0;
    for (uint32_t i = body->blocks.at[block].first; i < body->blocks.at[block].end; i++) {
        const struct pgo_machine_instruction *instruction = &body->instructions.at[i];
        if (!does_work(instruction))
            continue;
        uint32_t operation = hash_operation(routine, instruction);
        add(graph, block, OPERATION, operation);
        add(graph, block, OPCODE_PAIR, pgo_mix32(previous, instruction->opcode));
        add(graph, block, PLACE, sources[i].place);
        add(graph, block, INLINED, sources[i].inlined);
        if (!instruction->is_direct)
            add(graph, block, BYTES, hash_bytes(routine, instruction));
        else if (pgo_role_is_call(instruction->role))
            add(graph, block, CALLEE, hash_callee(pgo_build_direct_call(build, routine, i).callee));
        if (instruction->role == PGO_ROLE_CONDITIONAL) {
            /* The lowest bit negates a condition. */
            add(graph, block, TEST, pgo_mix32(previous, instruction->condition | 1));
            add(graph, block, EXACT_TEST, pgo_mix32(previous_operation, instruction->condition | 1));
            add(graph, block, BRANCH, sources[i].place);
            add(graph, block, BRANCH_INLINED,
                sources[i].place ? pgo_mix32(sources[i].place, sources[i].inlined) : 0);
        }
        previous = instruction->opcode;
        previous_operation = operation;
        opcodes = pgo_mix32(opcodes, instruction->opcode);
    }
    add(graph, block, OPCODES, opcodes);
    add(graph, block, ENTRY, block == 0);
}

void pgo_graph_init(struct pgo_graph *graph, const struct pgo_build *build,
                    const struct pgo_routine *routine) {
    const struct pgo_machine_body *body = routine->function->body;
    PGO_LOCAL(pgo_edges, edges);
    *graph = (struct pgo_graph){0};
    for (uint32_t block = 0; block < body->blocks.len; block++) {
        add_block(graph, build, routine, block);
        struct pgo_blocks successors = pgo_neighbours(body->cfg.successors, block);
        PGO_FOREACH (successor, successors) {
            uint32_t to = *successor;
            for (int passed = 0; passed < MAX_BLOCKS_PASSED && pgo_block_only_passes_on(body, to); passed++)
                to = *pgo_neighbours(body->cfg.successors, to).at;
            PGO_PUSH(edges, (struct pgo_edge){block, to});
        }
    }
    pgo_cfg_init(&graph->cfg, body->blocks.len, edges);
    pgo_graph_settle(graph);
}

const struct pgo_graph *pgo_old_graph(const struct pgo_build *old, const struct pgo_routine *routine) {
    struct pgo_graph **kept = &pgo_routine_of(old, routine->function)->graph;
    if (g_once_init_enter(kept)) {
        struct pgo_graph *graph = g_new(struct pgo_graph, 1);
        pgo_graph_init(graph, old, routine);
        g_once_init_leave(kept, graph);
    }
    return *kept;
}
