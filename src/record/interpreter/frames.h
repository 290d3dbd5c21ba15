/* The call chain at each branch of a burst. */
#pragma once

#include "record/interpreter/run.h"

struct pgo_frames {
    PGO_VECTOR(struct pgo_call_frame) frames;
    PGO_VECTOR(uint64_t) slots; /* where each one's return address lies on the stack */
};

void pgo_frames_deinit(struct pgo_frames *frames);

/* Replaces `frames` with those of `run`, which has just ended in `view`, and sets each branch's `frame`. At
 * most `depth` come from frame pointers. */
void pgo_frames_build(struct pgo_frames *frames, struct pgo_run *run, struct pgo_memory_view *view,
                      uint32_t depth);
