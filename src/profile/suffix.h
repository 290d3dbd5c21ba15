/* The suffixes that compilers add to the names of copies and parts of a function. */
#pragma once

#include <stddef.h>

/* The length of the name that LLVM's profiles use: without a final ".llvm.N", and then a final ".part.N".
 * ".__uniq.N" stays, since it tells different functions apart. */
size_t pgo_profile_name_len(const char *name, size_t len);

/* The length of the name of the function that a symbol is a clone or a part of, such as "f" for "f.cold". */
size_t pgo_parent_name_len(const char *name, size_t len);
