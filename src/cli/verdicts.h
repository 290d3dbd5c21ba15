/* What `check --against` says of a profile for BOLT. */
#pragma once

#include "check/verdicts.h"
#include "cli/ranking.h"

void pgo_verdicts_print(const struct pgo_verdicts *verdicts, const struct pgo_ranking *ranking);
json_t *pgo_verdicts_json(const struct pgo_verdicts *verdicts, const struct pgo_ranking *ranking);
