/* From where a timer found the program to how often its code ran. */
#pragma once

#include "gen/execution.h"

/* Replaces each instruction's hits by an estimate of its count, and adds the direct calls. */
struct pgo_error *pgo_estimate_execution(struct pgo_execution *execution,
                                         const struct pgo_parallel *parallel);
