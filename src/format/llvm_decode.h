/* Decodes the records that plain binary and extbinary have in common: the summary, the name table, and
 * functions with their metadata. Private to this folder. */
#pragma once

#include "base/cursor.h"
#include "format/llvm.h"

/* What is needed to decode a file's records. Threads may share it. */
struct pgo_llvm_decoder {
    struct pgo_names *names;
    /* Names are interned when first used, so that reading one function costs little. */
    uint32_t name_count;
    const struct pgo_name *_Atomic *interned;
    const char **strings; /* the start of each, and the end of the last; NULL if they are hashes */
    uint64_t *guids;

    PGO_VECTOR(struct pgo_entry) context_table; /* only contexts and names are set */
    bool contexts, vtables, checksums, attributes;
    struct pgo_llvm_decoder *next; /* that of the file's next name table, or NULL */
};

/* Whether the file starts with `magic`, or ends within it. */
bool pgo_llvm_has_magic(const struct pgo_file *file, uint64_t magic);

/* Starts a cursor over the reader's file, and steps over the magic number and the version. */
struct pgo_error *pgo_llvm_start(struct pgo_reader *reader, struct pgo_cursor *ret);

struct pgo_error *pgo_llvm_read_summary(struct pgo_cursor *in, struct pgo_contents *contents);

/* The reader's state starts with its decoder. */
void pgo_llvm_list_names(const struct pgo_reader *reader, pgo_name_list *names);

/* `flags` are those of extbinary's name table. */
struct pgo_error *pgo_llvm_read_names(struct pgo_llvm_decoder *decoder, struct pgo_cursor *in, uint32_t flags,
                                      struct pgo_arena *arena);
struct pgo_error *pgo_llvm_read_contexts(struct pgo_llvm_decoder *decoder, struct pgo_cursor *in,
                                         struct pgo_arena *arena);

/* Functions are keyed by their number in the context table or, if there are no contexts, the name table. */
static inline uint32_t pgo_llvm_key_count(const struct pgo_llvm_decoder *decoder) {
    return decoder->contexts ? decoder->context_table.len : decoder->name_count;
}

/* Reads a key, and returns an entry with that and with its context and name. The cursor may fail. */
struct pgo_entry pgo_llvm_read_key(const struct pgo_llvm_decoder *decoder, struct pgo_cursor *in);

/* Lists the functions in the rest of `in`, for want of an offset table. */
struct pgo_error *pgo_llvm_skim_functions(const struct pgo_llvm_decoder *decoder, struct pgo_cursor in,
                                          uint32_t section, pgo_entries *entries);

/* The entry's bytes lie within `origin`. */
struct pgo_error *pgo_llvm_read_function(const struct pgo_llvm_decoder *decoder,
                                         const struct pgo_origin *origin, const struct pgo_entry *entry,
                                         struct pgo_arena *arena, struct pgo_samples *samples);

/* Both take the metadata of one function, after its key. Only what has been skipped safely may be read. */
void pgo_llvm_skip_metadata(const struct pgo_llvm_decoder *decoder, struct pgo_cursor *in);
void pgo_llvm_read_metadata(const struct pgo_llvm_decoder *decoder, struct pgo_cursor *in,
                            struct pgo_samples *samples);
