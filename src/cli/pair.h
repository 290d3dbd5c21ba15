/* The operands of `diff` and `report`, and their comparison as JSON. */
#pragma once

#include "cli/operand.h"
#include "cli/ranking.h"
#include "format/pair.h"

/* pgo_pair_read() on the command's one or two operands. */
struct pgo_error *pgo_pair_init(struct pgo_pair *pair, const struct pgo_cli *cli, struct pgo_names *names);

json_t *pgo_pair_json(const struct pgo_pair *pair, const struct pgo_overlap *overlap,
                      const struct pgo_ranking *ranking);
