/* Encodes the records that plain binary and extbinary have in common. Private to this folder. */
#pragma once

#include "format/llvm.h"

/* A function, with its number in the name table or, if there is one, in the context table. */
struct pgo_llvm_item {
    const struct pgo_function *function;
    uint32_t key;
    uint64_t offset; /* in its section; until that is complete, the function's size */
};

struct pgo_llvm_encoder {
    struct pgo_writer *writer;
    struct pgo_profile_traits traits;
    bool vtables, attributes;
    uint32_t *name_numbers;        /* by the name's id */
    struct pgo_llvm_item *entries; /* hottest first */
    struct pgo_llvm_item *current; /* the first of those being encoded */
};

/* Sorts the writer's names, which become the name table. */
void pgo_llvm_encoder_init(struct pgo_llvm_encoder *encoder, struct pgo_writer *writer);
void pgo_llvm_encoder_deinit(struct pgo_llvm_encoder *encoder);

static inline char *pgo_llvm_put_location(char *at, struct pgo_location location) {
    return pgo_put_uleb(pgo_put_uleb(at, location.line_offset), location.discriminator);
}

void pgo_llvm_put_magic(struct pgo_buffer *out, uint64_t magic);
void pgo_llvm_put_summary(const struct pgo_writer *writer, struct pgo_buffer *out);
void pgo_llvm_put_strings(pgo_name_list names, struct pgo_buffer *out);

/* For pgo_writer_encode(), with an encoder as the context. The first counts from `current`. */
pgo_encoder pgo_llvm_put_function, pgo_llvm_put_metadata;
