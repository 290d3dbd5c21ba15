/* Counts files, as docs/counts.md defines them. */
#pragma once

#include "base/file.h"
#include "counts/ledger.h"

bool pgo_is_counts_file(const struct pgo_file *file);

/* `ledger` starts zeroed, and needs pgo_ledger_deinit() even after a failure. It comes back normalized. */
struct pgo_error *pgo_ledger_read(const struct pgo_file *file, struct pgo_ledger *ledger);

/* Replaces `path` whole or not at all. `ledger` is normalized; the bytes depend only on what it holds. */
struct pgo_error *pgo_ledger_write(const struct pgo_ledger *ledger, const char *path);
