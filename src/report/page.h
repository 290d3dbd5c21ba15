/* The HTML file: a fixed page, and named parts of data that its script reads.
 *
 * A part is stored as the Base64 of its gzip. So the file is small, the browser unpacks only what is looked
 * at, and no name or source text can ever be taken for markup. */
#pragma once

#include "base/buffer.h"
#include "base/parallel.h"
#include "base/vector.h"

struct pgo_page_part {
    char *name;
    struct pgo_buffer bytes;
};

/* A zeroed page is empty and ready. */
struct pgo_page {
    PGO_VECTOR(struct pgo_page_part) parts;
};

/* Takes the bytes over, and leaves their buffer empty. */
void pgo_page_add(struct pgo_page *page, const char *name, struct pgo_buffer *bytes);

/* Uses the parts up. Replaces `path` whole or not at all. */
struct pgo_error *pgo_page_write(struct pgo_page *page, const char *path,
                                 const struct pgo_parallel *parallel);

void pgo_page_deinit(struct pgo_page *page);
