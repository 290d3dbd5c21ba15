#include "cli/density.h"

#include <math.h>

struct pgo_error *pgo_density_options_check(const struct pgo_density_options *density,
                                            const struct pgo_cli *cli) {
    if (!isfinite(density->threshold) || density->threshold < 0)
        return pgo_cli_misuse(cli, "--density-threshold takes a number from 0 up");
    if (density->cutoff < 1 || density->cutoff > PGO_MAX_CUTOFF)
        return pgo_cli_misuse(cli, "--density-cutoff takes 1 to %d", PGO_MAX_CUTOFF);
    return NULL;
}

static json_t *json_part(const struct pgo_sparse_part *part) {
    json_t *object =
        part->path ? pgo_json_name(part->path->inlinee->name) : pgo_json_function(part->function);
    pgo_json_extend(object, json_pack("{sf so so}", "density", pgo_body_density(part->own), "samples",
                                      pgo_json_count(part->own.samples), "records",
                                      pgo_json_count(part->own.records)));
    json_t *callers = part->path ? json_array() : NULL;
    for (const struct pgo_inline_path *path = part->path; path; path = path->caller) {
        json_t *caller =
            path->caller ? pgo_json_name(path->caller->inlinee->name) : pgo_json_function(part->function);
        json_array_append_new(callers, pgo_json_locate(caller, path->inlinee->call_site));
    }
    return callers ? pgo_json_extend(object, json_pack("{so}", "inlined_into", callers)) : object;
}

static json_t *json_parts(const struct pgo_ranking *ranking, pgo_sparse_parts parts) {
    json_t *list = json_array();
    for (uint32_t i = 0; i < pgo_ranking_len(ranking, parts.len); i++)
        json_array_append_new(list, json_part(&parts.at[i]));
    return list;
}

json_t *pgo_density_json(double density, double threshold, const struct pgo_sparse_report *sparse,
                         const struct pgo_ranking *ranking) {
    return json_pack("{sf sf so so so so so}", "density", density, "threshold", threshold, "hot_count",
                     pgo_json_count(sparse->hot_count), "hot_functions",
                     pgo_json_count(sparse->hot_functions), "low_density_functions",
                     json_parts(ranking, sparse->functions), "low_density_inlinees",
                     json_parts(ranking, sparse->inlinees), "unsampled_inlinees",
                     pgo_json_count(sparse->unsampled_inlinees));
}
