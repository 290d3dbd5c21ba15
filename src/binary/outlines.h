/* Outlines of the functions in a binary, inlined ones included. */
#pragma once

#include "base/error.h"
#include "base/parallel.h"
#include "match/outline.h"

/* For a profile that has GCC's names and locations. */
struct pgo_gcc_terms {
    pgo_tags tags;    /* the profile's, sorted */
    unsigned release; /* set to that of the GCC that built the binary */
};

struct pgo_binary_outline_options {
    /* A set of names, or NULL for all. The code of other functions is not read: they are just referred to. */
    GHashTable *wanted;
    /* The binary need not be the one that those names are from. So their callees are read too, where their
     * code may have gone; and all functions, if a name is missing. */
    bool may_differ;
    bool with_files; /* spots get their files */
    struct pgo_parallel parallel;
    const char *const *debug_folders; /* as in finder.h */
    struct pgo_gcc_terms *gcc;        /* NULL for those of LLVM */
};

/* Fails if the binary lacks what the outlines are keyed on: probes, or else debug information. */
struct pgo_error *pgo_binary_add_outlines(struct pgo_outlines *outlines, const char *path,
                                          const struct pgo_binary_outline_options *options);
