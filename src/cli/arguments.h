/* The spellings that LLVM's tools take, and GLib's parser does not: one dash before a long option, `=true` or
 * `=false` after a switch, a number joined to its letter, @FILE for the words in FILE, and --sample, which
 * says nothing here. */
#pragma once

#include "base/error.h"

/* A copy of `arguments`, which start with the command's name, as GLib wants them. Free it with g_strfreev().
 */
struct pgo_error *pgo_arguments_respell(char *const *arguments, const GOptionEntry *options, char ***ret);
