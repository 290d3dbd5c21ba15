/* Where each token and line of a changed old document went, worked out from its statements' partners. */
#pragma once

#include "source/document.h"

struct pgo_trail {
    const struct pgo_tokens *tokens;
    const struct pgo_token **destinations; /* by token; NULL if it is gone */
    struct pgo_line_trail *lines;          /* of line 1 first */
};

void pgo_trail_init(struct pgo_trail *trail, const struct pgo_document *old);

/* Accepts a zeroed trail. */
void pgo_trail_deinit(struct pgo_trail *trail);

/* As pgo_source_follow(), but yields a token of some new document. */
enum pgo_source_fate pgo_trail_follow(const struct pgo_trail *trail, uint32_t line, uint32_t column,
                                      const struct pgo_token **ret);
