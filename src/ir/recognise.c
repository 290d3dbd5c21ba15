#include "ir/ir.h"

#include "base/text.h"

bool pgo_is_bitcode(const struct pgo_file *file) {
    /* The second is the wrapper that Apple's tools put around it. */
    return file->size >= 4 &&
           (memcmp(file->bytes, "BC\xc0\xde", 4) == 0 || memcmp(file->bytes, "\xde\xc0\x17\x0b", 4) == 0);
}

/* Text has no magic number, but few things can open a module. */
static bool opens_module(struct pgo_text line) {
    static const char *const openings[] = {
        "; ModuleID", "source_filename", "target ", "module asm", "define ",
        "declare ",   "attributes ",     "@",       "%",          "$",
        "!"};
    for (size_t i = 0; i < G_N_ELEMENTS(openings); i++)
        if (pgo_text_skip(&line, openings[i]))
            return true;
    return false;
}

bool pgo_is_ir(const struct pgo_file *file) {
    if (pgo_is_bitcode(file))
        return true;
    struct pgo_text rest, line;
    struct pgo_error *error = pgo_text_of_file(file, &rest);
    if (error) {
        pgo_error_destroy(error);
        return false;
    }
    while (pgo_text_next_line(&rest, &line)) {
        pgo_text_skip_blanks(&line);
        if (opens_module(line))
            return true;
        if (*line.at != ';')
            break;
    }
    return false;
}
