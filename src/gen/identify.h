/* Decides whether a binary is the one that was recorded. */
#pragma once

#include "gen/subject.h"
#include "perf/history.h"

/* Finds the binary in a recording, by build id or else by file name, and notes that in `subject`.
 * Fails if the recording has only another build of it. The caller destroys `*ret`. */
struct pgo_error *pgo_identify(struct pgo_subject *subject, const struct pgo_recording *recording,
                               struct pgo_history **ret);

/* The error for a binary that is in no recording, which lists the files of `example`. */
struct pgo_error *pgo_identify_absence(const struct pgo_subject *subject, const struct pgo_recording *example)
    __attribute__((returns_nonnull));

/* Where there is no build id to go by: fails unless the counted branches start at branch instructions. */
struct pgo_error *pgo_identify_by_branches(const struct pgo_subject *subject);
