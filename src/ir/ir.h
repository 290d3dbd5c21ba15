/* LLVM IR, as bitcode or text. libLLVM runs in a helper program, so nothing else needs it or waits for it. */
#pragma once

#include "base/file.h"
#include "base/parallel.h"
#include "match/outline.h"

bool pgo_is_bitcode(const struct pgo_file *file);

/* Whether the file is bitcode, or text that could be IR. */
bool pgo_is_ir(const struct pgo_file *file);

/* Adds the functions that the modules define or declare, with the locations that the compiler's sample loader
 * will look up: IR that has no discriminators or probes yet gets those that the compiler would give it.
 * The result does not depend on the number of threads. `paths` ends with NULL. */
struct pgo_error *pgo_ir_add_outlines(struct pgo_outlines *outlines, const char *const *paths,
                                      const struct pgo_parallel *parallel);

/* The same from a description of the module at `path`; see ir/protocol.h. */
struct pgo_error *pgo_ir_receive_outlines(struct pgo_outlines *outlines, const char *path, const char *answer,
                                          size_t size);
