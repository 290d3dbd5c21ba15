/* A scanner for the small part of YAML that BOLT and pgokit write, which libyaml reads ten times slower.
 * Private to this folder.
 *
 * It knows mappings and lists of mappings in block style, anything in flow style, and scalars on one line
 * that are simple words or in single quotes. At all else, valid or not, it gives up. */
#pragma once

#include "base/text.h"

#include <yaml.h>

struct pgo_yaml_event {
    yaml_event_type_t type; /* YAML_NO_EVENT after giving up */
    struct pgo_text scalar; /* empty for the other types */
};

/* YAML allows a key 1,024 characters, and an escape takes up to ten. */
enum { PGO_YAML_MAX_DEPTH = 24, PGO_YAML_LONGEST_KEY = 100 };

struct pgo_yaml_scanner {
    struct pgo_text rest;
    ptrdiff_t column; /* of `rest`, outside flow style; -1 at the end of the document */
    unsigned depth;
    struct pgo_yaml_level {
        uint8_t state;
        ptrdiff_t column;
    } levels[PGO_YAML_MAX_DEPTH + 1];
};

void pgo_yaml_scanner_init(struct pgo_yaml_scanner *scanner, struct pgo_text text);

/* Gives what libyaml's parser would, from the start of the root to the end of the stream, but for the end of
 * the document. */
void pgo_yaml_scan(struct pgo_yaml_scanner *scanner, struct pgo_yaml_event *ret);
