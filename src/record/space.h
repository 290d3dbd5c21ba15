/* The code that is mapped in one process.
 *
 * Nothing tells the recorder of an exec or a dlopen. So each burst checks the mappings that it runs through,
 * and when one is new or has changed, the list is read again. */
#pragma once

#include "perf/writer.h"
#include "record/interpreter/interpreter.h"

#include <sys/types.h>

struct pgo_space;

struct pgo_space *pgo_space_create(void);
void pgo_space_destroy(struct pgo_space *space);

/* Interprets ahead of `tid`, a thread of the process that the caller holds stopped. */
struct pgo_burst pgo_space_look_ahead(struct pgo_space *space, struct pgo_interpreter *interpreter, pid_t tid,
                                      const struct user_regs_struct *registers,
                                      struct pgo_burst_limits limits);

bool pgo_space_is_code(const struct pgo_space *space, uint64_t address);

/* Ends a burst ahead of a jump out of the code. Its target could be any word of memory, which must not get
 * into the recording. */
void pgo_space_confine(const struct pgo_space *space, struct pgo_burst *burst);

/* Writes the mappings that a reader needs for the last burst. `placements` serves all spaces of one
 * recording, and has strings for keys, which it frees. */
void pgo_space_announce(struct pgo_space *space, struct pgo_perf_writer *writer, struct pgo_perf_task task,
                        GHashTable *placements);
