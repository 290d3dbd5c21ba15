/* A source file of either tree, divided into units: its functions, and all that lies between them. */
#pragma once

#include "source/census.h"
#include "source/definitions.h"
#include "source/diff.h"
#include "source/numbering.h"
#include "source/statement.h"

struct pgo_unit {
    struct pgo_source_function function; /* first, so that one leads to the other */
    struct pgo_definition definition;    /* zeroed for the code between functions */
    struct pgo_document *document;
    uint64_t hash;            /* of a function's tokens */
    struct pgo_unit *partner; /* what it has become, or what it was */
    bool is_unchanged;        /* it has its partner's tokens, and so needs no statements */
    pgo_statements statements;
};

typedef PGO_VECTOR(struct pgo_unit *) pgo_unit_list;

struct pgo_document {
    const struct pgo_name *path;     /* within its tree */
    const struct pgo_name *spelling; /* of the path, in the spots of its functions */
    GBytes *bytes;
    struct pgo_document *twin; /* the same file in the other tree, or NULL */
    bool is_unchanged;         /* it has its twin's bytes, and so is scanned only on demand */

    gsize scanned;
    struct pgo_tokens tokens;
    struct pgo_numbering numbering;
    PGO_VECTOR(struct pgo_unit) functions;
    struct pgo_unit remainder;
};

typedef PGO_VECTOR(struct pgo_document *) pgo_document_list;

/* Takes a reference to `bytes`, of which there are at most PGO_MAX_SOURCE_SIZE. */
struct pgo_document *pgo_document_create(const struct pgo_name *path, GBytes *bytes);
void pgo_document_destroy(struct pgo_document *document);

/* Finds the tokens and the functions, unless that has been done. Threads may call it at once. */
void pgo_document_scan(struct pgo_document *document, struct pgo_names *names);

/* Makes the statements of a unit, unless it has them. */
void pgo_unit_parse(struct pgo_unit *unit);

static inline bool pgo_unit_is_function(const struct pgo_unit *unit) {
    return unit->definition.name;
}
