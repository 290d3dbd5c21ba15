/* Counts the branches of recordings, for each binary, on all threads. */
#pragma once

#include "gen/gen.h"
#include "gen/subject.h"

/* Fills in the subjects, of whose binaries it reads only the ELF headers, and `tally->samples`.
 * Fails unless every subject gets some counts. */
struct pgo_error *pgo_count_recordings(const struct pgo_gen_options *options, pgo_subjects subjects,
                                       struct pgo_gen_tally *tally);
