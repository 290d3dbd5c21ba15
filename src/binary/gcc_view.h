/* A binary as GCC's auto-profile pass sees its source: before functions were cloned or split, and with the
 * names and discriminators that the pass looks up. */
#pragma once

#include "binary/code.h"
#include "profile/profile.h"

/* The releases that changed what the pass wants. */
enum {
    PGO_GCC_DISCRIMINATORS = 13, /* it tells them apart */
    PGO_GCC_REWRITE = 16,        /* it repairs the inlining itself, and knows files and suffixes */
};

/* The major release of the GCC that built most of the code; 0 if other compilers built more.
 * `weights` has a number for each extent, or is NULL to go by their sizes. */
struct pgo_error *pgo_binary_gcc_release(const struct pgo_binary *binary, const uint64_t *weights,
                                         unsigned *ret);

struct pgo_gcc_view {
    unsigned release;
    GHashTable *split;   /* the names of the functions that have a part of their own */
    GHashTable *symbols; /* private */
};

/* Renames the binary's extents. The parts that were split off a function, and its cold code, are no entries.
 * pgo_gcc_view_deinit() must follow, even after a failure. */
struct pgo_error *pgo_gcc_view_init(struct pgo_gcc_view *view, struct pgo_binary *binary, unsigned release);
void pgo_gcc_view_deinit(struct pgo_gcc_view *view);

/* Reads the statements of `code`, which has PGO_DETAIL_SCOPES, renames its scopes, and gives back to each
 * function the parts of it that were inlined. */
struct pgo_error *pgo_gcc_view_apply(const struct pgo_gcc_view *view, struct pgo_code *code,
                                     const struct pgo_parallel *parallel);

/* A function calls the part that was split off it from its own declaration. Once the view is applied, the
 * scope of such a part has no code. */
static inline bool pgo_gcc_is_part_of_caller(const struct pgo_scope *scope) {
    return scope->caller && scope->name == scope->caller->name && scope->call_line == scope->first_line;
}

/* Then tells functions of one name apart as a profile with these sorted tags does: see profile/tags.h. */
void pgo_gcc_view_qualify(struct pgo_binary *binary, const struct pgo_code *code, pgo_tags tags);

/* From GCC 16 on, a discriminator holds a base, a multiplicity and the number of a copy, from the low bit up.
 */
static inline struct pgo_location pgo_gcc_location(unsigned release, const struct pgo_scope *scope,
                                                   uint32_t line, uint32_t discriminator) {
    uint32_t mask = release >= PGO_GCC_REWRITE ? UINT8_MAX : UINT16_MAX;
    return (struct pgo_location){(line - scope->first_line) & UINT16_MAX,
                                 release >= PGO_GCC_DISCRIMINATORS ? discriminator & mask : 0};
}

/* How many iterations of the source's loop one pass through the vectorised code stands for. */
static inline uint32_t pgo_gcc_multiplicity(unsigned release, uint32_t discriminator) {
    return release >= PGO_GCC_REWRITE ? MAX(discriminator >> 8 & 0x7f, 1U) : 1;
}

/* The length of a symbol without the suffixes of the clones and parts that GCC makes after the pass. */
size_t pgo_gcc_origin_len(const char *symbol);
