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
    /* If not NULL, only the code of functions that are defined here is read; the rest are just referred to.
     */
    const struct pgo_outlines *wanted;
    bool with_files; /* spots get their files */
    struct pgo_parallel parallel;
    const char *const *debug_folders; /* as in finder.h */
    struct pgo_gcc_terms *gcc;        /* NULL for those of LLVM */
};

struct pgo_code;

/* Of code that has been read with its lines. The binary's other functions are just referred to. */
struct pgo_error *pgo_code_add_outlines(struct pgo_outlines *outlines, const struct pgo_code *code,
                                        const struct pgo_parallel *parallel);

/* Fails if the binary lacks what the outlines are keyed on: probes, or else debug information. */
struct pgo_error *pgo_binary_add_outlines(struct pgo_outlines *outlines, const char *path,
                                          const struct pgo_binary_outline_options *options);
