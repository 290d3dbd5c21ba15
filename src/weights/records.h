/* Finds what a function's samples say about each instruction of its body. Private to this folder. */
#pragma once

#include "weights/annotation.h"

/* Set the first two members, and zero the rest. */
struct pgo_records {
    const struct pgo_annotation *job;
    const struct pgo_samples *samples;
    GHashTable *copies; /* the samples of inlined code, by its call */
    const struct pgo_ir_location *latest_call;
    const struct pgo_samples *latest_copy;
};

void pgo_records_deinit(struct pgo_records *records);

/* A location in the samples of a function or of an inlinee. */
struct pgo_key {
    const struct pgo_samples *samples; /* NULL if nothing is known */
    struct pgo_location location;
};

struct pgo_key pgo_records_key(struct pgo_records *records, const struct pgo_ir_instruction *instruction);

/* Each takes a key that has samples. */

/* NULL if there is none. */
const struct pgo_line *pgo_key_line(struct pgo_key key);

struct pgo_target_span {
    const struct pgo_target *at;
    uint32_t len;
};

struct pgo_inlinee_span {
    struct pgo_samples *const *at;
    uint32_t len;
};

struct pgo_target_span pgo_key_targets(struct pgo_key key);
struct pgo_inlinee_span pgo_key_inlinees(struct pgo_key key);

/* The part of `count` that falls to the instruction, if copies of it share a probe. */
uint64_t pgo_instruction_share(const struct pgo_annotation *job, const struct pgo_ir_instruction *instruction,
                               uint64_t count);

/* How often an inlinee was entered. */
uint64_t pgo_inlinee_entries(const struct pgo_annotation *job, const struct pgo_samples *inlinee);
