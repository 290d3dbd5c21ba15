/* From a function's samples to the counts of its blocks, edges and indirect calls. Private to this folder. */
#pragma once

#include "cfg/flow.h"
#include "weights/records.h"

struct pgo_weighing {
    struct pgo_weight *blocks; /* NULL if the samples say nothing about any */
    uint64_t *edges;           /* in the order of the body's; those to one block share its count */
};

/* Threads may call this at once. */
void pgo_weighing_init(struct pgo_weighing *weighing, const struct pgo_annotation *job,
                       const struct pgo_ir_body *body, const struct pgo_samples *samples);
void pgo_weighing_deinit(struct pgo_weighing *weighing);

/* Where an indirect call went. */
struct pgo_dispatch {
    pgo_targets promoted, others; /* the most frequent first */
    uint64_t total;               /* of all calls but the promoted ones */
};

void pgo_dispatch_init(struct pgo_dispatch *dispatch, const struct pgo_annotation *job,
                       const struct pgo_ir_instruction *call, struct pgo_key key);
void pgo_dispatch_deinit(struct pgo_dispatch *dispatch);
