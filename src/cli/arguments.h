/* The spellings that LLVM's tools take, and GLib's parser does not: one dash before a long option, `=true` or
 * `=false` after a switch, a number joined to its letter, @FILE for the words in FILE, and --sample, which
 * says nothing here. */
#pragma once

#include "base/error.h"

#include <stdbool.h>

/* A copy of `arguments`, which start with the command's name, as GLib wants them. Free it with g_strfreev().
 * With `stops_at_operand`, the first operand and all after it stay as they are. */
struct pgo_error *pgo_arguments_respell(char *const *arguments, const GOptionEntry *options,
                                        bool stops_at_operand, char ***ret);
