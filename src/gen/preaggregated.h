/* BOLT's pre-aggregated text (perf2bolt --pa): counts by address, which other profilers write. */
#pragma once

#include "binary/elf.h"
#include "counts/counts.h"
#include "gen/gen.h"

/* Goes by the first line. */
bool pgo_is_preaggregated(const struct pgo_file *file);

/* Appends the records that touch the binary to `counts`, and adds all to `tally->samples`. An address with
 * the build id of another binary is outside. If the text names an event and `*event` is NULL, the caller gets
 * it and frees it. */
struct pgo_error *pgo_preaggregated_read(const struct pgo_file *file, const struct pgo_elf *elf,
                                         struct pgo_counts *counts, struct pgo_gen_tally *tally,
                                         char **event);
