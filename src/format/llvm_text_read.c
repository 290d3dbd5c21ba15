#include "format/llvm.h"
#include "format/scan.h"
#include "profile/algebra.h"

static struct pgo_error *syntax_error(const struct pgo_reader *reader, const char *place, const char *cause) {
    return pgo_error_advise(pgo_text_error(&reader->file, place, "%s", cause),
                            "correct the line; `man pgokit-formats` describes the text format");
}

/* Pieces of a line */

static inline bool skip_char(struct pgo_text *text, char c) {
    if (text->at == text->end || *text->at != c)
        return false;
    text->at++;
    return true;
}

static inline bool take_u32(struct pgo_text *text, uint32_t *ret) {
    uint64_t value = 0;
    bool found = pgo_text_decimal(text, &value);
    *ret = value;
    return found && value <= UINT32_MAX;
}

static inline bool take_location(struct pgo_text *text, struct pgo_location *ret) {
    ret->discriminator = 0;
    return take_u32(text, &ret->line_offset) &&
           (!skip_char(text, '.') || take_u32(text, &ret->discriminator));
}

/* Cuts the last colon and what follows off `text`, and returns that. Names may hold colons themselves. */
static inline struct pgo_text cut_last_field(struct pgo_text *text) {
    struct pgo_text field = {text->end, text->end};
    while (field.at > text->at && (g_ascii_isdigit(field.at[-1]) || field.at[-1] == '.'))
        field.at--;
    if (field.at - text->at < 2 || field.at[-1] != ':')
        return (struct pgo_text){text->end, text->end};
    text->end = field.at - 1;
    return field;
}

static inline bool cut_last_count(struct pgo_text *text, uint64_t *ret) {
    struct pgo_text field = cut_last_field(text);
    return pgo_text_decimal(&field, ret) && field.at == field.end;
}

static bool strip_brackets(struct pgo_text *text) {
    if (pgo_text_len(*text) < 3 || text->at[0] != '[' || text->end[-1] != ']')
        return false;
    *text = (struct pgo_text){text->at + 1, text->end - 1};
    return true;
}

/* Takes the next `name:count` of a list. The name may hold spaces, as in Objective-C. */
static bool take_target(struct pgo_text *text, struct pgo_text *name, uint64_t *count) {
    for (const char *colon = text->at; (colon = memchr(colon + 1, ':', text->end - colon - 1));) {
        struct pgo_text rest = {colon + 1, text->end};
        if (pgo_text_decimal(&rest, count) && (rest.at == rest.end || pgo_is_blank(*rest.at))) {
            *name = (struct pgo_text){text->at, colon};
            *text = rest;
            return true;
        }
    }
    return false;
}

/* Listing the functions */

/* Large files are skimmed in chunks, each of which owns the lines that follow its newlines. */
enum { CHUNK_SIZE = 1 << 20 };

struct chunk {
    pgo_entries entries;
    struct pgo_arena arena;
    const char *first_plain, *first_in_context; /* headers of each kind */
    bool is_preinlined;
};

struct skim {
    const struct pgo_reader *reader;
    struct pgo_text text;
    struct chunk *chunks;
};

static struct pgo_error *parse_context(const struct pgo_reader *reader, struct pgo_text *text,
                                       struct pgo_arena *arena, struct pgo_context *ret) {
    struct pgo_frame frames[PGO_MAX_INLINE_DEPTH];
    uint32_t count = 0;
    for (const char *at = text->at; (at = memchr(at, '@', text->end - at)); at++) {
        if (at == text->at || at[-1] != ' ' || at + 2 >= text->end || at[1] != ' ')
            continue;
        if (count == PGO_MAX_INLINE_DEPTH)
            return syntax_error(reader, at, "a context has more than 1000 callers");
        struct pgo_text caller = {text->at, at - 1}, site = cut_last_field(&caller);
        if (!take_location(&site, &frames[count].call_site) || site.at != site.end)
            return syntax_error(reader, at, "expected `name:line[.discriminator]` before each ` @ `");
        frames[count++].caller = pgo_llvm_name(reader->names, caller);
        text->at = at + 2;
    }
    *ret = (struct pgo_context){pgo_arena_copy(arena, frames, count * sizeof *frames), count};
    return NULL;
}

static struct pgo_error *list_function(const struct pgo_reader *reader, struct pgo_text line,
                                       struct chunk *chunk) {
    struct pgo_entry entry = {.start = (const uint8_t *)line.at};
    uint64_t head, total;
    if (*line.at == '\t')
        return syntax_error(reader, line.at,
                            "the line is indented with a tab, but each level takes one space");
    if (!cut_last_count(&line, &head) || !cut_last_count(&line, &total) ||
        memchr(line.at, '\r', pgo_text_len(line)))
        return syntax_error(reader, line.at, "expected a function, as `name:total:head`");
    if (*line.at != '[') {
        chunk->first_plain = chunk->first_plain ?: line.at;
    } else if (strip_brackets(&line)) {
        chunk->first_in_context = chunk->first_in_context ?: line.at;
        PGO_TRY(parse_context(reader, &line, &chunk->arena, &entry.context));
    } else {
        return syntax_error(reader, line.at, "expected a context, as `[caller:line @ name]:total:head`");
    }
    entry.name = pgo_llvm_name(reader->names, line);
    PGO_PUSH(chunk->entries, entry);
    return NULL;
}

/* Files that were joined with cat have a byte order mark at each seam. */
static bool next_line_with_content(struct pgo_text *rest, struct pgo_text *line) {
    while (pgo_text_next_line(rest, line)) {
        pgo_text_skip(line, "\xef\xbb\xbf");
        struct pgo_text content = *line;
        pgo_text_skip_blanks(&content);
        if (content.at < content.end && *content.at != '#')
            return true;
    }
    return false;
}

static struct pgo_error *skim_unindented(const struct skim *skim, const char *at, struct chunk *chunk) {
    struct pgo_text whole = {at, memchr(at, '\n', skim->text.end - at) ?: skim->text.end}, line;
    return next_line_with_content(&whole, &line) ? list_function(skim->reader, line, chunk) : NULL;
}

/* As in LLVM, one such attribute anywhere marks the whole profile. */
static bool says_should_be_inlined(const struct skim *skim, const char *at) {
    struct pgo_text rest = {at, skim->text.end};
    while (at > skim->text.at && at[-1] == ' ')
        at--;
    if (at == skim->text.at || at[-1] != '\n' || !pgo_text_skip(&rest, "!Attributes:"))
        return false;
    pgo_text_skip_blanks(&rest);
    uint32_t attributes;
    return take_u32(&rest, &attributes) && attributes & PGO_SHOULD_BE_INLINED;
}

/* The first NUL, newline before an unindented line, or attribute from `at` on; or at least `end`. The bytes
 * just before the end of the text may be given too. */
static inline const char *find_landmark(const char *at, const char *end, const char *text_end) {
    for (; at < end && text_end - at > PGO_SCAN_STEP; at += PGO_SCAN_STEP) {
        unsigned found = (pgo_scan(at, '\n') & ~pgo_scan(at + 1, ' ')) |
                         (pgo_scan(at, '!') & pgo_scan(at + 1, 'A')) | pgo_scan(at, '\0');
        if (found)
            return at + __builtin_ctz(found);
    }
    return at;
}

static struct pgo_error *skim_chunk(void *context, struct pgo_span span, G_GNUC_UNUSED unsigned worker) {
    const struct skim *skim = context;
    struct chunk *chunk = &skim->chunks[span.first / CHUNK_SIZE];
    const char *at = skim->text.at + span.first, *end = skim->text.at + span.end;
    if (span.first == 0)
        PGO_TRY(skim_unindented(skim, at, chunk));
    for (; (at = find_landmark(at, end, skim->text.end)) < end; at++) {
        if (*at == '\0')
            return pgo_error_advise(pgo_text_error(&skim->reader->file, at, "the text has a NUL byte"),
                                    PGO_DAMAGED_PROFILE_REMEDY);
        if (*at == '!')
            chunk->is_preinlined = chunk->is_preinlined || says_should_be_inlined(skim, at);
        else if (*at == '\n' && at + 1 < skim->text.end && at[1] != ' ')
            PGO_TRY(skim_unindented(skim, at + 1, chunk));
    }
    return NULL;
}

static bool has_checksum(const struct pgo_entry *entry) {
    struct pgo_text rest = {(const char *)entry->start, (const char *)entry->end}, line;
    while (pgo_text_next_line(&rest, &line)) {
        pgo_text_skip_blanks(&line);
        if (pgo_text_skip(&line, "!CFGChecksum:"))
            return true;
    }
    return false;
}

static struct pgo_error *open_text(struct pgo_reader *reader, const struct pgo_parallel *parallel) {
    struct pgo_text text, first;
    PGO_TRY(pgo_text_of_file(&reader->file, &text));
    PGO_TRY(pgo_check_line_ends(&reader->file, text));
    if (!next_line_with_content(&(struct pgo_text){text.at, text.end}, &first))
        return NULL;
    if (!memchr(first.at, ':', pgo_text_len(first)))
        return pgo_error_advise(
            pgo_text_error(&reader->file, first.at,
                           "not a sample profile: in LLVM's text, expected a function, as `name:total:head`"),
            PGO_OTHER_FILE_REMEDY);
    if (*first.at == ' ')
        return syntax_error(reader, first.at,
                            "expected a function, as `name:total:head`, with no indentation");
    text.at = first.at;

    size_t chunk_count = (pgo_text_len(text) + CHUNK_SIZE - 1) / CHUNK_SIZE;
    g_autofree struct chunk *chunks = g_new0(struct chunk, chunk_count);
    struct pgo_error *error =
        pgo_parallel_for_spans(parallel, "listing functions", pgo_text_len(text), CHUNK_SIZE, skim_chunk,
                               &(struct skim){reader, text, chunks});
    struct pgo_contents *contents = &reader->contents;
    contents->traits.contexts = *first.at == '[';
    const char *odd_one = NULL;
    for (struct chunk *chunk = chunks; chunk < chunks + chunk_count; chunk++) {
        odd_one = odd_one ?: (contents->traits.contexts ? chunk->first_plain : chunk->first_in_context);
        contents->traits.preinlined |= chunk->is_preinlined;
        PGO_FOREACH (entry, chunk->entries)
            PGO_PUSH(contents->entries, *entry);
        PGO_FREE(chunk->entries);
        pgo_arena_adopt(&reader->arena, &chunk->arena);
    }
    PGO_TRY(error);
    if (odd_one)
        return syntax_error(reader, odd_one, "functions with and without a `[context]` do not mix");

    for (uint32_t i = 0; i < contents->entries.len; i++)
        contents->entries.at[i].end =
            i + 1 < contents->entries.len ? contents->entries.at[i + 1].start : (const uint8_t *)text.end;
    contents->traits.probes = contents->entries.len && has_checksum(contents->entries.at);
    return NULL;
}

/* Reading one function */

struct parser {
    const struct pgo_reader *reader;
    struct pgo_arena *arena;
    struct pgo_text rest;
    struct pgo_text line; /* the current one, after its indentation */
    size_t indent;        /* 0 at the end */
    /* Stacks of the records of the open functions, so that each gets arrays of just the right size. */
    PGO_VECTOR(struct pgo_line) lines;
    pgo_targets targets;
    PGO_VECTOR(struct pgo_samples *) inlinees;
};

static void parser_deinit(struct parser *parser) {
    PGO_FREE(parser->lines);
    PGO_FREE(parser->targets);
    PGO_FREE(parser->inlinees);
}

/* Between two headers, a line with no indentation can only be a comment or a byte order mark. */
static inline void advance(struct parser *parser) {
    while (pgo_text_next_line(&parser->rest, &parser->line)) {
        parser->indent =
            pgo_skip_spaces((struct pgo_text){parser->line.at, parser->rest.end}) - parser->line.at;
        parser->line.at += parser->indent;
        if (parser->indent && *parser->line.at != '#')
            return;
    }
    parser->indent = 0;
}

static struct pgo_error *line_error(const struct parser *parser, const char *cause) {
    return syntax_error(parser->reader, parser->line.at, cause);
}

/* `arena` is that of `list`, or NULL for the heap. */
static struct pgo_error *parse_targets(const struct parser *parser, struct pgo_text text,
                                       struct pgo_location location, struct pgo_arena *arena,
                                       pgo_targets *list) {
    for (pgo_text_skip_blanks(&text); text.at < text.end; pgo_text_skip_blanks(&text)) {
        struct pgo_text name;
        uint64_t count;
        if (!take_target(&text, &name, &count))
            return line_error(parser, "expected targets, as `name:count`");
        PGO_PUSH_IN(arena, *list,
                    (struct pgo_target){location, pgo_llvm_name(parser->reader->names, name), count});
    }
    return NULL;
}

static struct pgo_error *parse_metadata(const struct parser *parser, struct pgo_samples *samples,
                                        bool *has_checksum) {
    struct pgo_text text = parser->line;
    bool is_valid;
    if (pgo_text_skip(&text, "!CFGChecksum:")) {
        if (!parser->reader->contents.traits.probes)
            return line_error(parser,
                              "line and probe profiles do not mix: the first function has no checksum");
        pgo_text_skip_blanks(&text);
        is_valid = *has_checksum = pgo_text_decimal(&text, &samples->checksum);
    } else if (pgo_text_skip(&text, "!Attributes:")) {
        pgo_text_skip_blanks(&text);
        is_valid = take_u32(&text, &samples->attributes);
    } else {
        is_valid = pgo_text_skip(&text, "!Flat");
    }
    if (!is_valid || text.at != text.end)
        return line_error(parser, "expected `!CFGChecksum: N`, `!Attributes: N` or `!Flat`");
    return NULL;
}

static struct pgo_error *parse_body(struct parser *parser, size_t depth, struct pgo_samples *samples);

static struct pgo_error *parse_inlinee(struct parser *parser, size_t depth, struct pgo_location call_site,
                                       struct pgo_text text) {
    struct pgo_samples *inlinee = PGO_ARENA_NEW(parser->arena, struct pgo_samples);
    if (!cut_last_count(&text, &inlinee->total))
        return line_error(parser, "expected a count below 2^64, or an inlinee as `name:total`");
    /* Were it deeper, the lines after it could belong to it or to its caller. */
    if (parser->indent != depth)
        return line_error(parser, "an inlinee must be indented by one space more than its caller");
    if (depth > PGO_MAX_INLINE_DEPTH)
        return line_error(parser, "inlinees nest more than 1000 deep");
    if (parser->reader->contents.traits.contexts)
        strip_brackets(&text);
    pgo_names_prefetch(parser->reader->names, text.at, pgo_text_len(text));
    inlinee->call_site = call_site;
    PGO_TRY(parse_body(parser, depth + 1, inlinee));
    inlinee->name = pgo_llvm_name(parser->reader->names, text);
    PGO_PUSH(parser->inlinees, inlinee);
    return NULL;
}

/* Parses a line, or an inlinee with all of its lines. */
static inline struct pgo_error *parse_record(struct parser *parser, size_t depth,
                                             struct pgo_samples *samples) {
    struct pgo_text text = parser->line;
    struct pgo_line line;
    if (!take_location(&text, &line.location) || !skip_char(&text, ':'))
        return line_error(parser, "expected `line[.discriminator]: ` after an indentation of spaces");
    pgo_text_skip_blanks(&text);
    struct pgo_text after = text;
    if (pgo_text_decimal(&after, &line.count) && (after.at == after.end || pgo_is_blank(*after.at))) {
        if (line.location.line_offset > PGO_MAX_LINE_OFFSET)
            return line_error(parser, "the line offset is over 65535");
        PGO_PUSH(parser->lines, line);
        if (after.at != after.end)
            PGO_TRY(parse_targets(parser, after, line.location, NULL, &parser->targets));
    } else if (pgo_text_skip(&text, "vtables ")) {
        PGO_TRY(parse_targets(parser, text, line.location, parser->arena, &samples->vtables));
    } else {
        return parse_inlinee(parser, depth, line.location, text);
    }
    advance(parser);
    return NULL;
}

/* Moves what lies above `base` on a stack to a vector in the arena. */
#define POP_INTO(arena, vector, stack, base)                                                             \
    do {                                                                                                 \
        (vector).len = (vector).capacity = (stack).len - (base);                                         \
        if ((vector).len)                                                                                \
            (vector).at = pgo_arena_copy(arena, (stack).at + (base), (vector).len * sizeof *(stack).at); \
        (stack).len = base;                                                                              \
    } while (0)

/* Starts on the function's header, and stops on the first line that is indented by less than `depth`. */
static struct pgo_error *parse_body(struct parser *parser, size_t depth, struct pgo_samples *samples) {
    const char *header = parser->line.at;
    uint32_t first_line = parser->lines.len, first_target = parser->targets.len,
             first_inlinee = parser->inlinees.len;
    bool has_checksum = false;
    for (advance(parser); parser->indent >= depth;) {
        if (*parser->line.at == '!') {
            PGO_TRY(parse_metadata(parser, samples, &has_checksum));
            advance(parser);
        } else {
            PGO_TRY(parse_record(parser, depth, samples));
        }
    }
    if (depth == 1 && parser->reader->contents.traits.probes && !has_checksum)
        return syntax_error(
            parser->reader, header,
            "this function has no checksum, unlike the first: line and probe profiles do not mix");
    POP_INTO(parser->arena, samples->lines, parser->lines, first_line);
    POP_INTO(parser->arena, samples->targets, parser->targets, first_target);
    POP_INTO(parser->arena, samples->inlinees, parser->inlinees, first_inlinee);
    pgo_samples_normalize_top(parser->arena, samples);
    return NULL;
}

static struct pgo_error *read_text(const struct pgo_reader *reader, const struct pgo_entry *entry,
                                   struct pgo_arena *arena, struct pgo_samples *samples) {
    PGO_GUARD(parser_deinit)
    struct parser parser = {
        .reader = reader, .arena = arena, .rest = {(const char *)entry->start, (const char *)entry->end}};
    pgo_text_next_line(&parser.rest, &parser.line);
    cut_last_count(&parser.line, &samples->head);
    cut_last_count(&parser.line, &samples->total);
    return parse_body(&parser, 1, samples);
}

/* Anything that is not plainly binary, so that an error can name the line. UTF-16 has its own. */
static bool is_text(const struct pgo_file *file) {
    enum { SNIFFED_SIZE = 256 };
    return file->size &&
           (file->bytes[0] >= 0xfe || !memchr(file->bytes, '\0', MIN(file->size, SNIFFED_SIZE)));
}

const struct pgo_format pgo_format_llvm_text = {
    .name = "llvm-text",
    .features = PGO_FEATURE_PROBES | PGO_FEATURE_CONTEXTS | PGO_FEATURE_SPLIT | PGO_FEATURE_VTABLES |
                PGO_FEATURE_ATTRIBUTES | PGO_FEATURE_CONTEXT_INLINEE_METADATA,
    .recognizes = is_text,
    .open = open_text,
    .read = read_text,
    .can_hold = pgo_llvm_text_can_hold,
    .write = pgo_llvm_text_write,
};
