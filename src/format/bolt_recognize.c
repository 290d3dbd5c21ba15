/* BOLT's entries in the table of formats. */
#include "base/text.h"
#include "format/codec.h"

static struct pgo_text first_line(const struct pgo_file *file) {
    struct pgo_text rest = {0}, line = {0};
    pgo_error_destroy(pgo_text_of_file(file, &rest));
    pgo_text_next_line(&rest, &line);
    return line;
}

/* A header, or a record, which starts with the one digit of its kind. */
static bool is_fdata(const struct pgo_file *file) {
    struct pgo_text line = first_line(file);
    if (pgo_text_skip(&line, "boltedcollection") || pgo_text_skip(&line, "no_lbr"))
        return line.at == line.end || *line.at == ' ';
    return pgo_text_len(line) > 2 && g_ascii_isdigit(line.at[0]) && line.at[1] == ' ';
}

static bool is_yaml(const struct pgo_file *file) {
    struct pgo_text line = first_line(file);
    return (pgo_text_skip(&line, "---") || pgo_text_skip(&line, "header:")) && line.at == line.end;
}

const struct pgo_format pgo_format_bolt = {.name = "bolt", .family = PGO_FAMILY_BOLT, .recognizes = is_fdata};
const struct pgo_format pgo_format_bolt_yaml = {
    .name = "bolt-yaml", .family = PGO_FAMILY_BOLT, .recognizes = is_yaml};
