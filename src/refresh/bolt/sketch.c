#include "refresh/bolt/sketch.h"

#include "refresh/bolt/numbers.h"

/* Each sweep takes the counts once more around the loops. */
enum { SWEEPS = 64 };
static const double NEGLIGIBLE = 0.01;

/* The odds of the way that the compiler expects. */
static const double LIKELY = 3;

static struct pgo_block_ref ref_to(const struct pgo_sketch *sketch, uint32_t block) {
    return (struct pgo_block_ref){sketch->routine, block};
}

static struct pgo_weight likely_weight(const struct pgo_sketch *sketch, uint32_t block) {
    return sketch->blocks[block].is_known
               ? sketch->blocks[block]
               : pgo_precedents_of_block(sketch->carrier->precedents, ref_to(sketch, block));
}

void pgo_sketch_complete_samples(struct pgo_sketch *sketch) {
    for (uint32_t block = 0; block < sketch->body->blocks.len; block++)
        sketch->blocks[block] = likely_weight(sketch, block);
}

static bool may_leave(const struct pgo_machine_body *body, uint32_t block) {
    return pgo_machine_last(body, block)->role == PGO_ROLE_CONDITIONAL_TAIL_CALL;
}

/* The chances of the ways out of a block */

struct fork {
    const struct pgo_sketch *sketch;
    uint32_t block, first_edge;
    struct pgo_blocks ways;
    double *odds; /* for each way */
};

/* Each kind of evidence sets the odds and returns their total, with that of a conditional tail call; or 0. */
typedef double evidence(const struct fork *fork);

/* The cases of a switch that have no origin share what the others leave. */
static double by_origin(const struct fork *fork) {
    const struct pgo_weight *edges = &fork->sketch->edges[fork->first_edge];
    double known = 0, others = 0, runs = (double)fork->sketch->blocks[fork->block].count;
    for (uint32_t i = 0; i < fork->ways.len; i++) {
        fork->odds[i] =
            (double)(edges[i].is_known ? edges[i] : likely_weight(fork->sketch, fork->ways.at[i])).count;
        *(edges[i].is_known ? &known : &others) += fork->odds[i];
    }
    if (known == 0)
        return 0;
    double scale = others > 0 ? CLAMP((runs - known) / others, 0, 1) : 0;
    for (uint32_t i = 0; i < fork->ways.len; i++)
        fork->odds[i] *= edges[i].is_known ? 1 : scale;
    return may_leave(fork->sketch->body, fork->block) ? MAX(known, runs) : known + others * scale;
}

static double by_precedent(const struct fork *fork) {
    uint64_t counts[2];
    if (!pgo_precedents_of_jump(fork->sketch->carrier->precedents, ref_to(fork->sketch, fork->block), counts))
        return 0;
    fork->odds[0] = (double)counts[0];
    fork->odds[fork->ways.len - 1] = (double)counts[1];
    return (double)counts[0] + (double)counts[1];
}

static double by_lender(const struct fork *fork) {
    double total = 0;
    for (uint32_t i = 0; i < fork->ways.len; i++)
        total += fork->odds[i] = (double)fork->sketch->lent[fork->first_edge + i];
    return total;
}

static double by_targets(const struct fork *fork) {
    double total = 0;
    for (uint32_t i = 0; i < fork->ways.len; i++) {
        struct pgo_weight weight = likely_weight(fork->sketch, fork->ways.at[i]);
        if (!weight.is_known && fork->ways.len <= 2)
            return 0;
        total += fork->odds[i] = (double)weight.count;
    }
    return fork->ways.len > 1 ? total : 0;
}

/* The compiler has laid the code out by its own guess: loops go round, and other jumps are not taken. */
static double by_layout(const struct fork *fork) {
    double total = 0;
    for (uint32_t i = 0; i < fork->ways.len; i++) {
        bool is_likely = fork->ways.len == 2 && (fork->ways.at[0] <= fork->block) == (i == 0);
        total += fork->odds[i] = is_likely ? LIKELY : 1;
    }
    return total;
}

static void set_chances(const struct fork *fork) {
    static evidence *const surest_first[] = {by_origin, by_precedent, by_lender, by_targets, by_layout};
    double total = 0;
    for (size_t kind = 0; total == 0 && kind < G_N_ELEMENTS(surest_first); kind++)
        total = surest_first[kind](fork);
    for (uint32_t i = 0; total > 0 && i < fork->ways.len; i++)
        fork->odds[i] /= total;
}

/* Flow */

/* Lets the known counts run on into the other blocks, by the chances of the edges. Left to itself, the solver
 * would take the shortest way, and BOLT would move all else out of the way as cold. */
static void estimate_blocks(struct pgo_sketch *sketch) {
    const struct pgo_cfg *cfg = &sketch->body->cfg;
    const uint32_t *firsts = cfg->successors.firsts;
    g_autofree double *chances = g_new0(double, pgo_edge_count(cfg) + 1);
    g_autofree double *waiting = g_new(double, cfg->block_count), *passed = g_new0(double, cfg->block_count);
    for (uint32_t block = 0; block < cfg->block_count; block++) {
        const struct fork fork = {sketch, block, firsts[block], pgo_neighbours(cfg->successors, block),
                                  chances + firsts[block]};
        if (fork.ways.len)
            set_chances(&fork);
        waiting[block] = (double)sketch->blocks[block].count;
    }
    for (int sweep = 0; sweep < SWEEPS; sweep++) {
        for (uint32_t block = 0; block < cfg->block_count; block++) {
            double amount = waiting[block];
            waiting[block] = 0;
            passed[block] += amount;
            for (uint32_t edge = firsts[block]; amount > NEGLIGIBLE && edge < firsts[block + 1]; edge++)
                if (!sketch->blocks[cfg->successors.neighbours[edge]].is_known)
                    waiting[cfg->successors.neighbours[edge]] += amount * chances[edge];
        }
    }
    for (uint32_t block = 0; block < cfg->block_count; block++)
        if (!sketch->blocks[block].is_known)
            sketch->blocks[block] = pgo_known(pgo_round(passed[block]));
}

/* The solver wants one entry, and exits without successors: its graph has a block before the routine's, and
 * one after them. */
static void make_consistent(struct pgo_sketch *sketch) {
    /* An edge is known only if it has an origin, which is better evidence than an estimate. */
    static const struct pgo_inference_costs costs = {.block = {4, 5, 6, 0}, .edge = {10, 12, 16, 0}};
    const struct pgo_machine_body *body = sketch->body;
    const uint32_t count = body->blocks.len;
    PGO_LOCAL(pgo_edges, edges);
    PGO_LOCAL_VECTOR(struct pgo_weight, weights);
    PGO_LOCAL_VECTOR(uint32_t, numbers); /* of the routine's edges among those */
    for (uint32_t block = 0; block < count; block++) {
        if (body->blocks.at[block].is_entry || body->blocks.at[block].is_landing_pad) {
            PGO_PUSH(edges, (struct pgo_edge){0, block + 1});
            PGO_PUSH(weights, (struct pgo_weight){.is_known = block && !sketch->blocks[block].count});
        }
    }
    for (uint32_t block = 0; block < count; block++) {
        for (uint32_t edge = body->cfg.successors.firsts[block];
             edge < body->cfg.successors.firsts[block + 1]; edge++) {
            PGO_PUSH(numbers, edges.len);
            PGO_PUSH(edges, (struct pgo_edge){block + 1, body->cfg.successors.neighbours[edge] + 1});
            PGO_PUSH(weights, sketch->edges[edge]);
        }
        if (may_leave(body, block)) {
            PGO_PUSH(edges, (struct pgo_edge){block + 1, count + 1});
            PGO_PUSH(weights, (struct pgo_weight){0});
        }
    }
    PGO_GUARD(pgo_cfg_deinit) struct pgo_cfg cfg;
    pgo_cfg_init(&cfg, count + 2, edges);
    g_autofree struct pgo_weight *blocks = g_new0(struct pgo_weight, count + 2);
    memcpy(blocks + 1, sketch->blocks, count * sizeof *blocks);
    pgo_cfg_infer_flow(&cfg, &costs, blocks, weights.at);
    memcpy(sketch->blocks, blocks + 1, count * sizeof *blocks);
    for (uint32_t edge = 0; edge < numbers.len; edge++)
        sketch->edges[edge] = weights.at[numbers.at[edge]];
}

void pgo_sketch_complete_flow(struct pgo_sketch *sketch) {
    estimate_blocks(sketch);
    make_consistent(sketch);
}
