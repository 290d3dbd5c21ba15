/* Decides which recorded file is which binary. */
#pragma once

#include "gen/subject.h"
#include "perf/history.h"

/* The files that a recording, or a counts file, knows. */
struct pgo_recorded_files {
    const char *source;
    const struct pgo_mapped_file *at;
    uint32_t len;
};

/* Finds the named subjects among `files`, by build id or else by file name, and sets each of `owners` to the
 * index of a subject or to PGO_NO_OWNER. Fails if there is only another build of some subject. */
struct pgo_error *pgo_identify_named(pgo_subjects subjects, struct pgo_recorded_files files,
                                     uint32_t *owners);

/* The same where no binary was named: a file that is no subject yet becomes one. `known` starts empty, has
 * strings for keys, which it frees, and serves every call. */
void pgo_identify_all(pgo_subjects *subjects, GHashTable *known, struct pgo_recorded_files files,
                      uint32_t *owners);

/* For a recording that lists no mappings: the subjects lie where they were linked to. */
struct pgo_history *pgo_identify_at_link_addresses(pgo_subjects subjects);

/* Some of the files' paths, for a message. The caller frees the text. */
char *pgo_recorded_files_describe(struct pgo_recorded_files files);

/* The error for a binary that is in no recording. `example` describes the files of one. */
struct pgo_error *pgo_identify_absence(const struct pgo_subject *subject, const char *example)
    __attribute__((returns_nonnull));
