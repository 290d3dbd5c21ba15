/* The numbers that #line gives to the lines of a file, and which debug information then has. */
#pragma once

#include "source/token.h"

/* Lines that are numbered in a row. */
struct pgo_stretch {
    uint32_t first, end; /* physical lines */
    uint32_t number;     /* of the first */
};

struct pgo_numbering {
    PGO_VECTOR(struct pgo_stretch) all; /* by physical line */
    PGO_VECTOR(struct pgo_stretch) own; /* those that are not given to another file, by number */
};

void pgo_numbering_init(struct pgo_numbering *numbering, const struct pgo_tokens *tokens, const char *path);
void pgo_numbering_deinit(struct pgo_numbering *numbering);

uint32_t pgo_numbered_line(const struct pgo_numbering *numbering, uint32_t physical_line);

/* 0 if no line of this file has that number. */
uint32_t pgo_physical_line(const struct pgo_numbering *numbering, uint32_t number);
