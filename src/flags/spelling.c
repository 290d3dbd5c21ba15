#include "flags/spelling.h"

#include "base/text.h"
#include "profile/samples.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* The first releases that read each. */
enum { CLANG_FLAT_MARK = 20, BOLT_BRSTACK = 23 };

static struct pgo_text bytes_of(const struct pgo_file *file) {
    return (struct pgo_text){(const char *)file->bytes, (const char *)file->bytes + file->size};
}

/* Unlike pgo_text_next_line(), this skips and trims nothing. */
static bool next_raw_line(struct pgo_text *rest, struct pgo_text *line) {
    if (rest->at == rest->end)
        return false;
    const char *newline = memchr(rest->at, '\n', pgo_text_len(*rest));
    *line = (struct pgo_text){rest->at, newline ?: rest->end};
    rest->at = newline ? newline + 1 : rest->end;
    return true;
}

static bool has(struct pgo_text text, char c) {
    return memchr(text.at, c, pgo_text_len(text));
}

/* LLVM. Each function returns what is wrong, or NULL. */

struct llvm_state {
    unsigned clang_release;
    bool is_in_function;
    size_t metadata_depth; /* of the last `!` line of the function or inlinee that was opened last */
};

static const char *flaw_of_record(struct llvm_state *state, struct pgo_text text) {
    uint64_t number = 0;
    if (pgo_text_decimal(&text, &number) && number > PGO_MAX_LINE_OFFSET)
        return "a line offset over 65535";
    pgo_text_skip_past(&text, ":");
    if (pgo_text_len(text) < 2 || !pgo_is_blank(text.at[0]) || pgo_is_blank(text.at[1]))
        return "anything but one blank after the colon";
    text.at++;
    if (has(text, '\t') || has(text, '\r'))
        return "a tab or a carriage return within a record";
    if (pgo_text_skip(&text, "vtables "))
        return NULL; /* LLVM itself ends these with a blank */
    if (text.end[-1] == ' ')
        return "a trailing blank";
    if (!g_ascii_isdigit(*text.at))
        state->metadata_depth = 0;
    else if (!pgo_text_decimal(&text, &number) || (text.at < text.end && *text.at != ' '))
        return "an inlinee whose name starts with a digit";
    return NULL;
}

static const char *flaw_of_llvm_line(struct llvm_state *state, struct pgo_text line) {
    if (pgo_text_skip(&line, BYTE_ORDER_MARK))
        return "a byte order mark";
    struct pgo_text text = line;
    while (pgo_text_skip(&text, " ")) {
    }
    size_t depth = text.at - line.at;
    if (text.at == text.end || pgo_is_blank(*text.at))
        return "a line of blanks, or one that is indented with a tab";
    if (*text.at == '#')
        return depth && !state->is_in_function ? "an indented comment before the first function" : NULL;
    if (depth && *text.at != '!')
        return depth == state->metadata_depth ? "a record after its function's `!` lines"
                                              : flaw_of_record(state, text);
    state->is_in_function = true;
    state->metadata_depth = depth;
    if (pgo_is_blank(text.end[-1]))
        return "a trailing blank";
    bool knows_flat = !state->clang_release || state->clang_release >= CLANG_FLAT_MARK;
    return !knows_flat && pgo_text_skip(&text, "!Flat") ? "`!Flat` before release 20" : NULL;
}

struct pgo_error *pgo_spelling_check_llvm(const struct pgo_file *file, unsigned clang_release) {
    struct llvm_state state = {.clang_release = clang_release};
    struct pgo_text rest = bytes_of(file);
    for (struct pgo_text line; next_raw_line(&rest, &line);) {
        line.end -= line.at < line.end && line.end < rest.end && line.end[-1] == '\r';
        const char *flaw = line.at < line.end ? flaw_of_llvm_line(&state, line) : NULL;
        if (flaw)
            return pgo_error_advise(pgo_text_error(file, line.at, "LLVM cannot read %s", flaw),
                                    "convert it: `pgokit merge PROFILE -f llvm -o NEW`");
    }
    return NULL;
}

/* BOLT */

static struct pgo_error *refuse_for_bolt(const struct pgo_file *file, const char *place, const char *flaw) {
    return pgo_error_advise(pgo_text_error(file, place, "llvm-bolt cannot read %s", flaw),
                            "write it again: `pgokit merge PROFILE -o NEW`");
}

static struct pgo_error *check_fdata(const struct pgo_file *file, const struct pgo_bolt_header *header) {
    struct pgo_text rest = bytes_of(file);
    if (header->is_translated && !header->has_branches && pgo_text_skip(&rest, "boltedcollection"))
        return refuse_for_bolt(file, rest.at, "`boltedcollection` before `no_lbr`");
    for (struct pgo_text line; next_raw_line(&rest, &line);) {
        if (pgo_text_skip(&line, BYTE_ORDER_MARK))
            return refuse_for_bolt(file, line.at, "a byte order mark");
        if (line.at == line.end || pgo_is_blank(*line.at))
            return refuse_for_bolt(file, line.at, "a line that is empty or indented");
        if (line.end[-1] == '\r' || line.end[-1] == '\t')
            return refuse_for_bolt(file, line.at, "a line that ends in a carriage return or a tab");
    }
    return NULL;
}

static struct pgo_error *check_yaml(const struct pgo_file *file, unsigned release) {
    struct pgo_text rest = bytes_of(file), line;
    /* BOLT takes any other first line for fdata, and finds no record in it. */
    if (!pgo_text_skip(&rest, "---\n"))
        return refuse_for_bolt(file, rest.at, "YAML unless its first line is just `---`, with no CR");
    if (release < BOLT_BRSTACK && pgo_text_skip_past(&rest, "profile-flags:") &&
        next_raw_line(&rest, &line) && pgo_text_skip_past(&line, "brstack"))
        return refuse_for_bolt(file, line.at, "`brstack` before release 23");
    return NULL;
}

struct pgo_error *pgo_spelling_check_bolt(const struct pgo_file *file, const struct pgo_bolt_header *header,
                                          unsigned release) {
    return header->form == PGO_BOLT_FDATA ? check_fdata(file, header) : check_yaml(file, release);
}
