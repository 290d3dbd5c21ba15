/* The text of `perf script --show-mmap-events -F [pid,]ip,brstack`, with any other fields beside those:
 * what the skim of its records (script.c), the survey (script_survey.c) and the reading of its samples
 * (script_samples.c, script_branches.c) share.
 *
 * perf prints in order of time, so a place in the file serves as a time. */
#pragma once

#include "base/text.h"
#include "perf/reader.h"

#define PGO_RECORD_MARK "PERF_RECORD_"
#define PGO_SCRIPT_REMEDY "give perf.data itself, or the output of " PGO_SCRIPT_COMMAND

/* From `since` on, the id `tid` belongs to the process `pid`. */
struct pgo_script_thread {
    uint32_t tid, pid;
    uint64_t since;
};

struct pgo_script {
    bool has_ids;                                 /* headings hold a process or thread id */
    bool has_task_events;                         /* so every thread is among the `threads` */
    PGO_VECTOR(struct pgo_script_thread) threads; /* by id, then by time */
    PGO_VECTOR(size_t) cuts;                      /* chunk i lies between cuts i and i + 1 */
    bool has_offset_chains; /* frames are printed as offsets in files that are not named */
    const char *time_event; /* the event that measures time, if headings name one */
};

struct pgo_error *pgo_script_read_samples(const struct pgo_recording *recording, size_t start, size_t end,
                                          pgo_sample_visitor *visit, void *context);

/* Sets the recording's event, and the script's last two fields, by its first samples. */
struct pgo_error *pgo_script_survey(struct pgo_recording *recording);

/* Whether the line, which the file ends in, stops in the middle of a branch. */
bool pgo_script_ends_in_branch(struct pgo_text line);

/* Whether a line without branches starts a sample. */
bool pgo_script_is_heading(struct pgo_text line);

/* The first branch of `line`, or NULL if it has none or is not part of a sample. */
const char *pgo_script_find_branches(struct pgo_text line);

/* `text` starts with a branch. It stops at the fields that perf prints after those, such as the instruction's
 * bytes. */
struct pgo_error *pgo_script_parse_branches(const struct pgo_recording *recording, struct pgo_text text,
                                            pgo_branches *ret);

/* Steps over the next word that may be "ID" or "PID/TID", and gives its first number.
 * `heading` is what is left of one that starts at `line`. */
bool pgo_script_next_id(const char *line, struct pgo_text *heading, uint32_t *ret);

static inline const char *pgo_script_end_of_word(struct pgo_text text) {
    while (text.at < text.end && !pgo_is_blank(*text.at))
        text.at++;
    return text.at;
}

static inline size_t pgo_script_position(const struct pgo_recording *recording, const char *place) {
    return place - (const char *)recording->file.bytes;
}

static inline struct pgo_error *pgo_script_error(const struct pgo_recording *recording, const char *place,
                                                 const char *cause) {
    return pgo_error_advise(pgo_text_error(&recording->file, place, "%s", cause), PGO_SCRIPT_REMEDY);
}
