/* A file of address counts at a glance. */
#pragma once

#include "base/file.h"
#include "cli/cli.h"

struct pgo_error *pgo_ledger_report(const struct pgo_cli *cli, const struct pgo_file *file);
