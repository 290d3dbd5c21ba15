#include "cli/pair.h"

#include "format/bolt.h"
#include "format/bolt_sum.h"
#include "format/reader.h"
#include "format/sum.h"
#include "profile/bolt_view.h"
#include "profile/rename.h"

static struct pgo_error *read_side(struct pgo_pair *pair, enum pgo_side side, const struct pgo_cli *cli,
                                   struct pgo_names *names) {
    PGO_GUARD(pgo_operand_deinit) struct pgo_operand input = {0};
    PGO_TRY(pgo_operand_init(&input, names, pair->paths[side]));
    pair->formats[side] = input.format;
    if (input.family == PGO_FAMILY_SAMPLES)
        return pgo_profile_read_file(names, &input.file, &cli->parallel, NULL, &pair->profiles[side]);
    if (input.family != PGO_FAMILY_BOLT)
        return pgo_operand_refuse(cli, &input);
    PGO_TRY(pgo_bolt_read(names, &input.file, &pair->for_bolt[side]));
    pair->profiles[side] = pgo_bolt_view(pair->for_bolt[side]);
    return NULL;
}

struct pgo_error *pgo_pair_init(struct pgo_pair *pair, const struct pgo_cli *cli, struct pgo_names *names) {
    const char *test = pair->paths[PGO_TEST] = cli->operands[cli->operand_count - 1];
    if (cli->operand_count == 1)
        return read_side(pair, PGO_TEST, cli, names);
    const char *base = pair->paths[PGO_BASE] = cli->operands[0];
    for (enum pgo_side side = PGO_BASE; side < PGO_SIDES; side++)
        PGO_TRY(read_side(pair, side, cli, names));

    struct pgo_bolt_profile *const *for_bolt = pair->for_bolt;
    if (for_bolt[PGO_BASE] && for_bolt[PGO_TEST])
        return pgo_bolt_check_comparable(&for_bolt[PGO_BASE]->header, base, &for_bolt[PGO_TEST]->header,
                                         test);
    if (for_bolt[PGO_BASE] || for_bolt[PGO_TEST])
        return pgo_mismatch("counts machine code, for BOLT", for_bolt[PGO_BASE], base, test,
                            "compare two profiles for the same tool");
    pgo_profile_recover_names(pair->profiles[PGO_BASE], pair->profiles[PGO_TEST]);
    pgo_profile_recover_names(pair->profiles[PGO_TEST], pair->profiles[PGO_BASE]);
    return pgo_traits_check_comparable(pair->profiles[PGO_BASE]->traits, base,
                                       pair->profiles[PGO_TEST]->traits, test);
}

void pgo_pair_deinit(struct pgo_pair *pair) {
    for (enum pgo_side side = PGO_BASE; side < PGO_SIDES; side++) {
        pgo_profile_destroy(pair->profiles[side]);
        pgo_bolt_profile_destroy(pair->for_bolt[side]);
    }
}

struct pgo_error *pgo_pair_compare(const struct pgo_pair *pair, const struct pgo_parallel *parallel,
                                   struct pgo_overlap *ret) {
    pgo_overlap_init(ret, pair->profiles[PGO_BASE], pair->profiles[PGO_TEST], parallel);
    for (enum pgo_side side = PGO_BASE; side < PGO_SIDES; side++)
        if (ret->counts.samples[side] == 0)
            return pgo_error_advise(
                pgo_error_create("%s: the profile has no samples to compare", pair->paths[side]),
                "record a run in which the program does work");
    return NULL;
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
