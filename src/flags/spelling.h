/* pgokit reads text as people save it; LLVM and BOLT read little but what they write. Each function takes a
 * file that pgokit can read, and fails at the first line that its user would refuse or misread. */
#pragma once

#include "base/file.h"
#include "profile/bolt.h"

/* `clang_release` is 0 for another compiler. */
struct pgo_error *pgo_spelling_check_llvm(const struct pgo_file *file, unsigned clang_release);

struct pgo_error *pgo_spelling_check_bolt(const struct pgo_file *file, const struct pgo_bolt_header *header,
                                          unsigned release);
