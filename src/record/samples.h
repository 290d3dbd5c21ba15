/* Turns a burst into the samples of a recording. */
#pragma once

#include "record/space.h"

/* The burst is the last one of `space`. */
void pgo_write_burst(struct pgo_perf_writer *writer, struct pgo_perf_task task, const struct pgo_space *space,
                     const struct pgo_burst *burst, bool call_chains);
