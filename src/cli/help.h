/* What --help prints. The man pages and the completions are made from it, by packaging/helptext.py. */
#pragma once

#include "cli/cli.h"

#include <stdio.h>

/* Each list ends with NULL. */
void pgo_help_program(const struct pgo_command *const *commands, FILE *stream);
void pgo_help_command(const struct pgo_command *command, const GOptionEntry *const *option_tables);
