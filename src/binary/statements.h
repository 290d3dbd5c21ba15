/* GCC's statement marks: the rows of a line table that have is_stmt set. */
#pragma once

#include "binary/code.h"

/* Fills in the statements of each listing of `code`, which was read with PGO_DETAIL_SCOPES. */
struct pgo_error *pgo_statements_read(struct pgo_code *code, const struct pgo_parallel *parallel);
