#include "format/scan.h"

struct pgo_error *pgo_check_line_ends(const struct pgo_file *file, struct pgo_text text) {
    struct pgo_text first;
    if (!pgo_text_next_line(&text, &first) || !memchr(first.at, '\r', pgo_text_len(first)))
        return NULL;
    return pgo_error_advise(pgo_text_error(file, first.at, "lines end with a bare carriage return"),
                            "save the file with LF or CRLF between its lines");
}
