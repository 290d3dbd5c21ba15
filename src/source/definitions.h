/* Finds function definitions by their shape alone, with macros unexpanded and every branch of #if taken. */
#pragma once

#include "source/token.h"

struct pgo_definition {
    const struct pgo_token *first, *open, *close; /* the last two are the braces of the body */
    const struct pgo_token *name;
    const struct pgo_token *owner; /* the name of its class, namespace, module or impl type; or NULL */
};

typedef PGO_VECTOR(struct pgo_definition) pgo_definitions;

/* Those that are not nested in another, in order. The caller frees the vector. */
pgo_definitions pgo_find_definitions(const struct pgo_tokens *tokens);

/* Negative if the tokens do not tell, as with an operator or a directive in the list. */
int pgo_count_parameters(const struct pgo_definition *definition);
