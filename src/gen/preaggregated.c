#include "gen/preaggregated.h"

#include "base/saturate.h"
#include "base/text.h"
#include "format/bolt.h"

static const struct kind {
    char letter;
    uint8_t addresses;
    uint32_t entered; /* for a range alone: what stands in for the branch before it */
    const char *usage;
} kinds[] = {
    {'B', 2, 0, "B FROM TO COUNT MISPREDICTED"},
    {'T', 3, 0, "T FROM TO END COUNT"},
    {'R', 3, 0, "R FROM TO END COUNT"},
    {'F', 2, PGO_NO_BRANCH, "F START END COUNT"},
    {'f', 2, PGO_UNCOUNTED_ENTRY, "f START END COUNT"},
    {'r', 2, PGO_UNCOUNTED_RETURN, "r START END COUNT"},
    {'S', 1, 0, "S ADDRESS COUNT"},
    {'E', 0, 0, "E EVENT"},
};

struct record {
    const struct kind *kind;
    struct address {
        struct pgo_text build_id; /* may be empty */
        uint64_t vaddr;
    } addresses[3];
    uint64_t count, mispredicts;
    struct pgo_text event;
};

static struct pgo_text next_word(struct pgo_text *line) {
    pgo_text_skip_blanks(line);
    const char *start = line->at;
    while (line->at < line->end && !pgo_is_blank(*line->at))
        line->at++;
    return (struct pgo_text){start, line->at};
}

static bool parse_address(struct pgo_text word, struct address *ret) {
    const char *start = word.at;
    ret->build_id = (struct pgo_text){start, pgo_text_skip_past(&word, ":") ? word.at - 1 : start};
    /* A trace whose end is not known. */
    if (pgo_text_skip(&word, "-1")) {
        ret->vaddr = UINT64_MAX;
        return word.at == word.end;
    }
    pgo_text_skip(&word, "0x");
    return pgo_text_hex(&word, &ret->vaddr) && word.at == word.end;
}

static bool parse_count(struct pgo_text word, uint64_t *ret) {
    return pgo_text_decimal(&word, ret) && word.at == word.end;
}

/* On failure `kind` is set if the letter at least is known. */
static bool parse_record(struct pgo_text line, struct record *record) {
    *record = (struct record){0};
    const struct pgo_text letter = next_word(&line);
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        if (pgo_text_len(letter) == 1 && *letter.at == kinds[i].letter)
            record->kind = &kinds[i];
    if (!record->kind)
        return false;
    if (record->kind->letter == 'E') {
        record->event = next_word(&line);
        return pgo_text_len(record->event) && line.at == line.end;
    }
    for (unsigned i = 0; i < record->kind->addresses; i++)
        if (!parse_address(next_word(&line), &record->addresses[i]))
            return false;
    return parse_count(next_word(&line), &record->count) &&
           (record->kind->letter != 'B' || parse_count(next_word(&line), &record->mispredicts)) &&
           line.at == line.end;
}

static bool has_only_numbers(struct pgo_text line) {
    next_word(&line);
    for (struct address number; line.at < line.end;)
        if (!parse_address(next_word(&line), &number))
            return false;
    return true;
}

bool pgo_is_preaggregated(const struct pgo_file *file) {
    struct pgo_text text, line;
    struct pgo_error *error = pgo_text_of_file(file, &text);
    const bool is_text = !error;
    pgo_error_destroy(error);
    /* The reader of `perf script` explains lines that end with carriage returns alone. */
    if (!is_text || !pgo_text_next_line(&text, &line) || memchr(line.at, '\r', pgo_text_len(line)))
        return false;
    struct record record;
    if (parse_record(line, &record))
        return true;
    /* A record with a field too few or too many still is one, and the reader says what is wrong with it. In
     * the text of `perf script` a program may be called B too, but more than numbers follow. */
    return record.kind && has_only_numbers(line);
}

struct reader {
    const struct pgo_elf *elf;
    struct pgo_build_id_text build_id;
    struct pgo_counts *counts;
};

/* Build ids may be cut short or padded. */
static bool is_other_binary(const struct reader *reader, struct pgo_text build_id) {
    const size_t len = MIN(pgo_text_len(build_id), strlen(reader->build_id.text));
    return g_ascii_strncasecmp(build_id.at, reader->build_id.text, len) != 0;
}

static uint32_t offset_of(const struct reader *reader, const struct address *address) {
    if (!address->vaddr || is_other_binary(reader, address->build_id))
        return PGO_OUTSIDE;
    PGO_FOREACH (segment, reader->elf->segments) {
        const uint64_t distance = address->vaddr - segment->vaddr;
        if (distance < segment->size && segment->file_offset + distance < PGO_OFFSET_LIMIT)
            return segment->file_offset + distance;
    }
    return PGO_OUTSIDE;
}

/* Says whether the record touches the binary. */
static bool take_record(const struct reader *reader, const struct record *record) {
    const uint32_t first = offset_of(reader, &record->addresses[0]),
                   second = offset_of(reader, &record->addresses[1]);
    if (first == PGO_OUTSIDE && second == PGO_OUTSIDE)
        return false;
    struct pgo_trace trace = {first, second, offset_of(reader, &record->addresses[2]), record->count,
                              record->mispredicts};
    if (record->kind->entered)
        trace = (struct pgo_trace){record->kind->entered, first, second, record->count, 0};
    else if (record->kind->letter == 'R' && first == PGO_OUTSIDE)
        trace.from = PGO_UNCOUNTED_RETURN;

    if (record->kind->letter == 'S')
        PGO_PUSH(reader->counts->hits, (struct pgo_hit){first, record->count});
    else
        PGO_PUSH(reader->counts->traces, trace);
    return true;
}

struct pgo_error *pgo_preaggregated_read(const struct pgo_file *file, const struct pgo_elf *elf,
                                         struct pgo_counts *counts, struct pgo_gen_tally *tally,
                                         char **event) {
    const struct reader reader = {elf, pgo_build_id_text(&elf->build_id), counts};
    struct pgo_text text, line;
    PGO_TRY(pgo_text_of_file(file, &text));
    while (pgo_text_next_line(&text, &line)) {
        struct record record;
        if (!parse_record(line, &record))
            return pgo_error_advise(
                pgo_text_error(file, line.at, "expected %s",
                               record.kind ? record.kind->usage : "one of B, T, R, F, f, r, S and E"),
                "in pre-aggregated text an address is [BUILD_ID:]HEX, and a count is decimal");
        if (line.end == text.end)
            return pgo_bolt_unfinished_line(file);
        if (record.kind->letter == 'E')
            *event = *event ?: g_strndup(record.event.at, pgo_text_len(record.event));
        else if (record.count)
            pgo_accumulate(
                &tally->samples[take_record(&reader, &record) ? PGO_SAMPLE_USED : PGO_SAMPLE_ELSEWHERE],
                record.count);
    }
    return NULL;
}
