/* What pgokit itself reads of IR: the first bytes of a module, and the helper's description of it. Also
 * graphs with arbitrary edges, counts and costs, for the flow solver. */
#include "ir/ir.h"

#include "../tests/unit/cfg_oracle.h"
#include "base/cursor.h"
#include "cfg/frequency.h"
#include "support/fuzz.h"

#include <math.h>

/* The first byte of an input. */
enum subject { MODULE = 'M', LINES = 'L', PROBES = 'P', GRAPH = 'G' };

static void check_outline(const struct pgo_outlines *outlines, const struct pgo_outline *outline) {
    g_assert_true(pgo_outlines_find(outlines, outline->name) == outline);
    for (uint32_t i = 0; i < outline->sites.len; i++) {
        const struct pgo_site *site = &outline->sites.at[i];
        g_assert_cmpuint(pgo_outline_site_at(outline, site->location), ==, i);
        g_assert_true(site->bound == PGO_NO_SITE || site->bound < outline->sites.len);
        PGO_FOREACH (callee, site->callees)
            g_assert_nonnull(pgo_outlines_find(outlines, *callee));
    }
}

static void read_description(const uint8_t *bytes, size_t size, bool probes) {
    PGO_OWNED(pgo_names) *names = pgo_names_create();
    PGO_OWNED(pgo_outlines) *outlines = pgo_outlines_create(names, probes, false);
    if (!fuzz_succeeds(pgo_ir_receive_outlines(outlines, "module", (const char *)bytes, size)))
        return;
    pgo_outlines_finish(outlines, &fuzz_one_thread);
    PGO_FOREACH (outline, outlines->all)
        check_outline(outlines, *outline);
}

/* Two bytes: a number, and then flags and how far to shift it. */
static struct pgo_weight take_weight(struct pgo_cursor *in) {
    uint64_t number = pgo_cursor_u8(in), how = pgo_cursor_u8(in);
    bool is_known = how & 1;
    return (struct pgo_weight){is_known ? number << (how >> 2) : 0, is_known, .is_unlikely = how & 2};
}

static struct pgo_weight_costs take_costs(struct pgo_cursor *in) {
    uint32_t bytes = pgo_cursor_u32(in);
    return (struct pgo_weight_costs){bytes & 0xff, bytes >> 8 & 0xff, bytes >> 16 & 0xff, bytes >> 24};
}

static void check_frequencies(const struct pgo_cfg *cfg, const struct pgo_weight *blocks,
                              const struct pgo_weight *edges) {
    const uint32_t *firsts = cfg->successors.firsts;
    g_autofree double *probabilities = g_new(double, firsts[cfg->block_count] + 1);
    for (uint32_t block = 0; block < cfg->block_count; block++)
        for (uint32_t edge = firsts[block]; edge < firsts[block + 1]; edge++)
            probabilities[edge] = (double)edges[edge].count / (double)MAX(blocks[block].count, 1);
    g_autofree double *frequencies = pgo_cfg_frequencies(cfg, probabilities);
    for (uint32_t block = 0; block < cfg->block_count; block++)
        g_assert_true(isfinite(frequencies[block]) && frequencies[block] >= 0);
}

/* The costs, the number of blocks, and then each block's weight and its edges with theirs. */
static void solve_graph(const uint8_t *bytes, size_t size) {
    struct pgo_origin origin = {.start = bytes};
    struct pgo_cursor in = pgo_cursor_over(&origin, size);
    struct pgo_inference_costs costs;
    costs.entry = take_costs(&in);
    costs.block = take_costs(&in);
    costs.edge = take_costs(&in);
    uint32_t count = 1 + pgo_cursor_u8(&in);
    PGO_LOCAL(pgo_edges, list);
    PGO_LOCAL_VECTOR(struct pgo_weight, blocks);
    PGO_LOCAL_VECTOR(struct pgo_weight, edges);
    for (uint32_t block = 0; block < count; block++) {
        PGO_PUSH(blocks, take_weight(&in));
        for (int ways = pgo_cursor_u8(&in) % 5; ways; ways--) {
            PGO_PUSH(list, (struct pgo_edge){block, (block + pgo_cursor_u8(&in)) % count});
            PGO_PUSH(edges, take_weight(&in));
        }
    }
    if (count <= MAX_BLOCKS)
        check_graph(count, list);
    PGO_GUARD(pgo_cfg_deinit) struct pgo_cfg cfg;
    pgo_cfg_init(&cfg, count, list);
    pgo_cfg_infer_flow(&cfg, &costs, blocks.at, edges.at);
    check_flow(&cfg, blocks.at, edges.at);
    check_frequencies(&cfg, blocks.at, edges.at);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    if (!size--)
        return 0;
    enum subject subject = *bytes++;
    if (subject == MODULE)
        pgo_is_ir(&(struct pgo_file){.path = "module", .bytes = bytes, .size = size});
    else if (subject == LINES || subject == PROBES)
        read_description(bytes, size, subject == PROBES);
    else if (subject == GRAPH)
        solve_graph(bytes, size);
    return 0;
}
