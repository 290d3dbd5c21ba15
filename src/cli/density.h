/* What `check` and `report` say of a profile's density. */
#pragma once

#include "check/sparse.h"
#include "cli/ranking.h"

json_t *pgo_density_json(double density, double threshold, const struct pgo_sparse_report *sparse,
                         const struct pgo_ranking *ranking);
