/* BOLT's address translation (--enable-bat): where the code of a rewritten binary was in the one that BOLT
 * read. */
#pragma once

#include "binary/elf.h"

/* A block or a branch of the rewritten code. */
struct pgo_landmark {
    uint32_t offset, old_offset;
    bool is_branch;
};

struct pgo_old_block {
    uint32_t offset, index;
    uint64_t hash;
};

/* A rewritten function, or a part that BOLT split from one. */
struct pgo_rewritten {
    uint64_t start, whole_start;
    PGO_VECTOR(struct pgo_landmark) landmarks; /* by offset */

    /* Only of a whole: what YAML says of the old function. */
    uint64_t hash;
    uint32_t block_count;
    PGO_VECTOR(struct pgo_old_block) blocks; /* by offset; some may be missing */
    PGO_VECTOR(uint32_t) entries;            /* the old offsets of all but the first */
};

struct pgo_bolt_translation {
    PGO_VECTOR(struct pgo_rewritten) parts; /* by address */
    struct pgo_arena arena;
};

/* Fails, with the remedy, if the binary has no such section. pgo_bolt_translation_deinit() must follow in any
 * case. */
struct pgo_error *pgo_bolt_translation_init(struct pgo_bolt_translation *translation,
                                            const struct pgo_elf *elf);
void pgo_bolt_translation_deinit(struct pgo_bolt_translation *translation);

/* NULL if no rewritten code starts there. A zeroed translation has none. */
const struct pgo_rewritten *pgo_bolt_translation_part(const struct pgo_bolt_translation *translation,
                                                      uint64_t start);

/* How many of the part's landmarks are at or before `offset`. */
static inline uint32_t pgo_landmarks_up_to(const struct pgo_rewritten *part, uint32_t offset) {
    return PGO_PARTITION_POINT(landmark, part->landmarks, landmark->offset <= offset);
}

/* The offset in the old function. The source of a branch that BOLT added stands for the landmark before it.
 */
uint32_t pgo_old_offset(const struct pgo_rewritten *part, uint32_t offset, bool is_source);
