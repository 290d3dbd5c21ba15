/* Counts branches by calling context. A sample's call chain gives the stack at its newest branch; undoing
 * the calls and returns before that gives the stack at each of the others. One thread uses an unwinder. */
#pragma once

#include "binary/elf.h"
#include "gen/window.h"

struct pgo_unwinder;

/* Borrows `elf`. */
struct pgo_unwinder *pgo_unwinder_create(const struct pgo_elf *elf);
void pgo_unwinder_destroy(struct pgo_unwinder *unwinder);

/* The sample has a chain. Returns whether any of its branches touches the window. */
bool pgo_unwinder_add(struct pgo_unwinder *unwinder, struct pgo_window window,
                      const struct pgo_sample *sample);

/* Moves all that was counted, by context and as plain traces, to `counts`. */
void pgo_unwinder_drain(struct pgo_unwinder *unwinder, struct pgo_counts *counts);
