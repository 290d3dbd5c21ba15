/* One of the files that `gen` counts. */
#pragma once

#include "counts/ledger.h"
#include "perf/history.h"

/* Once it is open, it is a recording, pre-aggregated text, or else a counts file. Start with `path` set. */
struct pgo_gen_input {
    const char *path;
    struct pgo_file stream; /* the copy of a pipe, which could not be read again */
    struct pgo_recording *recording;
    struct pgo_history *history;
    struct pgo_file text;
    struct pgo_ledger ledger;
};

/* pgo_gen_input_close() must follow, even after a failure. It may then be opened again. */
struct pgo_error *pgo_gen_input_open(struct pgo_gen_input *input, const struct pgo_skim_options *options);
void pgo_gen_input_close(struct pgo_gen_input *input);

void pgo_gen_input_deinit(struct pgo_gen_input *input);
