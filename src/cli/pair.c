#include "cli/pair.h"

struct pgo_error *pgo_pair_init(struct pgo_pair *pair, const struct pgo_cli *cli, struct pgo_names *names) {
    return pgo_pair_read(pair, names, cli->operand_count > 1 ? cli->operands[0] : NULL,
                         cli->operands[cli->operand_count - 1], &cli->parallel);
}

/* JSON */

static json_t *json_venn(struct pgo_venn venn) {
    return json_pack("{sf so so so}", "overlap", pgo_venn_overlap(venn), "shared",
                     pgo_json_count(venn.shared), "only_base", pgo_json_count(venn.only[PGO_BASE]),
                     "only_test", pgo_json_count(venn.only[PGO_TEST]));
}

static json_t *json_side(const struct pgo_sample_overlap *counts, enum pgo_side side) {
    return json_pack("{so sf}", "samples", pgo_json_count(counts->samples[side]), "unique",
                     pgo_share(counts->unique[side], counts->samples[side]));
}

static json_t *json_counts(const struct pgo_sample_overlap *counts, json_t *sides[PGO_SIDES]) {
    return json_pack("{so so sf sf}", "base", sides[PGO_BASE], "test", sides[PGO_TEST], "similarity",
                     counts->similarity, "overlap", pgo_share(counts->smaller, counts->larger));
}

static json_t *json_function(const struct pgo_overlap *overlap, const struct pgo_function_overlap *entry) {
    json_t *sides[PGO_SIDES];
    for (enum pgo_side side = PGO_BASE; side < PGO_SIDES; side++) {
        double share = pgo_share(entry->counts.samples[side], overlap->counts.samples[side]);
        sides[side] = entry->is_in[side] ? pgo_json_extend(json_side(&entry->counts, side),
                                                           json_pack("{sf}", "share", share))
                                         : json_null();
    }
    json_t *object =
        pgo_json_extend(pgo_json_function(entry->function), json_pack("{sf}", "moved", entry->moved));
    return pgo_json_extend(object, json_counts(&entry->counts, sides));
}

json_t *pgo_pair_json(const struct pgo_pair *pair, const struct pgo_overlap *overlap,
                      const struct pgo_ranking *ranking) {
    json_t *sides[PGO_SIDES], *moved = json_array();
    for (enum pgo_side side = PGO_BASE; side < PGO_SIDES; side++)
        sides[side] = pgo_json_extend(json_pack("{so}", "path", pgo_json_text(pair->paths[side])),
                                      json_side(&overlap->counts, side));
    for (uint32_t i = 0; i < pgo_ranking_len(ranking, overlap->by_function.len); i++)
        json_array_append_new(moved, json_function(overlap, &overlap->by_function.at[i]));
    return pgo_json_extend(json_counts(&overlap->counts, sides),
                           json_pack("{so so so so}", "functions", json_venn(overlap->functions),
                                     "hot_functions", json_venn(overlap->hot_functions), "hot_blocks",
                                     json_venn(overlap->hot_records), "moved", moved));
}
