#include "format/llvm_decode.h"

#include "profile/algebra.h"

#include <inttypes.h>
#include <stdatomic.h>

/* The fewest bytes that each kind of record takes. */
enum { SMALLEST_TARGET = 2, SMALLEST_FRAME = 3, SMALLEST_LINE = 4, SMALLEST_INLINEE = 6 };

/* A number of records, which must fit into what is left. */
static inline uint32_t take_count(struct pgo_cursor *in, size_t smallest_record) {
    uint64_t count = pgo_cursor_uleb(in);
    if (G_LIKELY(count < INT32_MAX && count * smallest_record <= pgo_cursor_remaining(in)))
        return count;
    pgo_cursor_fail(in);
    return 0;
}

static inline struct pgo_location take_location(struct pgo_cursor *in, uint32_t max_line_offset) {
    uint64_t line_offset = pgo_cursor_uleb(in), discriminator = pgo_cursor_uleb(in);
    if (G_UNLIKELY(line_offset > max_line_offset || discriminator > UINT32_MAX))
        pgo_cursor_fail(in);
    return (struct pgo_location){line_offset, discriminator};
}

static inline void skip_numbers(struct pgo_cursor *in, uint64_t count) {
    for (; count && !in->failed; count--)
        pgo_cursor_uleb(in);
}

/* The start of a file */

bool pgo_llvm_has_magic(const struct pgo_file *file, uint64_t magic) {
    char bytes[PGO_MAX_ULEB_SIZE];
    size_t size = pgo_put_uleb(bytes, magic) - bytes;
    return file->size && memcmp(file->bytes, bytes, MIN(size, file->size)) == 0;
}

struct pgo_error *pgo_llvm_start(struct pgo_reader *reader, struct pgo_cursor *ret) {
    struct pgo_origin *origin = PGO_ARENA_NEW(&reader->arena, struct pgo_origin);
    *origin = (struct pgo_origin){reader->file.bytes, reader->file.path, PGO_DAMAGED_PROFILE_REMEDY};
    *ret = pgo_cursor_over(origin, reader->file.size);
    pgo_cursor_uleb(ret);
    uint64_t version = pgo_cursor_uleb(ret);
    PGO_TRY(pgo_cursor_check(ret, "the header"));
    if (version != PGO_LLVM_VERSION)
        return pgo_error_advise(pgo_cursor_error(ret,
                                                 "version %" PRIu64 " of the format is not known, only %d",
                                                 version, PGO_LLVM_VERSION),
                                "convert it to text with the llvm-profdata that wrote it");
    return NULL;
}

struct pgo_error *pgo_llvm_read_summary(struct pgo_cursor *in, struct pgo_contents *contents) {
    enum { FIELDS_PER_PERCENTILE = 3 };
    struct pgo_summary *summary = &contents->summary;
    summary->samples = pgo_cursor_uleb(in);
    summary->max_count = pgo_cursor_uleb(in);
    summary->max_head = pgo_cursor_uleb(in);
    summary->records = pgo_cursor_uleb(in);
    summary->functions = pgo_cursor_uleb(in);
    uint32_t count = take_count(in, FIELDS_PER_PERCENTILE);
    contents->has_summary = count == PGO_CUTOFF_COUNT;
    if (!contents->has_summary)
        skip_numbers(in, (uint64_t)count * FIELDS_PER_PERCENTILE);
    for (uint32_t i = 0; contents->has_summary && i < count; i++) {
        summary->percentiles[i].cutoff = pgo_cursor_uleb(in);
        summary->percentiles[i].min_count = pgo_cursor_uleb(in);
        summary->percentiles[i].records = pgo_cursor_uleb(in);
    }
    contents->has_summary &= summary->percentiles[PGO_CUTOFF_COUNT - 1].cutoff == PGO_COLD_CUTOFF;
    return pgo_cursor_check(in, "the summary");
}

/* Names and contexts */

struct pgo_error *pgo_llvm_read_names(struct pgo_llvm_decoder *decoder, struct pgo_cursor *in, uint32_t flags,
                                      struct pgo_arena *arena) {
    uint32_t count = decoder->name_count = take_count(in, flags & PGO_NAMES_FIXED_MD5 ? sizeof(uint64_t) : 1);
    decoder->interned = pgo_arena_alloc_zeroed(arena, count * sizeof *decoder->interned);
    if (flags & (PGO_NAMES_MD5 | PGO_NAMES_FIXED_MD5)) {
        decoder->guids = pgo_arena_alloc(arena, count * sizeof *decoder->guids);
        for (uint32_t i = 0; i < count; i++)
            decoder->guids[i] = flags & PGO_NAMES_FIXED_MD5 ? pgo_cursor_u64(in) : pgo_cursor_uleb(in);
    } else {
        decoder->strings = pgo_arena_alloc(arena, (count + 1) * sizeof *decoder->strings);
        for (uint32_t i = 0; i < count; i++)
            decoder->strings[i] = pgo_cursor_string(in, NULL);
        decoder->strings[count] = (const char *)in->at;
    }
    return pgo_cursor_check(in, "the name table");
}

static const struct pgo_name *intern_name(const struct pgo_llvm_decoder *decoder, uint32_t number) {
    const struct pgo_name *name =
        decoder->strings ? pgo_llvm_name(decoder->names, (struct pgo_text){decoder->strings[number],
                                                                           decoder->strings[number + 1] - 1})
                         : pgo_names_intern_guid(decoder->names, decoder->guids[number]);
    atomic_store_explicit(&decoder->interned[number], name, memory_order_release);
    return name;
}

/* NULL only if the cursor has failed. */
static inline const struct pgo_name *take_name(const struct pgo_llvm_decoder *decoder,
                                               struct pgo_cursor *in) {
    uint64_t number = pgo_cursor_uleb(in);
    if (G_LIKELY(number < decoder->name_count))
        return atomic_load_explicit(&decoder->interned[number], memory_order_acquire)
                   ?: intern_name(decoder, number);
    pgo_cursor_fail(in);
    return NULL;
}

void pgo_llvm_list_names(const struct pgo_reader *reader, pgo_name_list *names) {
    for (const struct pgo_llvm_decoder *decoder = reader->state; decoder; decoder = decoder->next)
        for (uint32_t i = 0; i < decoder->name_count; i++)
            PGO_PUSH(*names, intern_name(decoder, i));
}

struct pgo_error *pgo_llvm_read_contexts(struct pgo_llvm_decoder *decoder, struct pgo_cursor *in,
                                         struct pgo_arena *arena) {
    uint32_t count = take_count(in, 1 + SMALLEST_FRAME);
    PGO_RESERVE_IN(arena, decoder->context_table, count);
    while (count--) {
        uint32_t len = take_count(in, SMALLEST_FRAME);
        if (len == 0) {
            pgo_cursor_fail(in);
            break;
        }
        if (len - 1 > PGO_MAX_INLINE_DEPTH)
            return pgo_cursor_error(in, "a context has more than %d callers", PGO_MAX_INLINE_DEPTH);
        struct pgo_frame *frames = pgo_arena_alloc(arena, len * sizeof *frames);
        for (uint32_t i = 0; i < len; i++) {
            frames[i].caller = take_name(decoder, in);
            frames[i].call_site = take_location(in, UINT32_MAX);
        }
        PGO_PUSH_IN(arena, decoder->context_table,
                    (struct pgo_entry){.context = {frames, len - 1}, .name = frames[len - 1].caller});
    }
    return pgo_cursor_check(in, "the context table");
}

struct pgo_entry pgo_llvm_read_key(const struct pgo_llvm_decoder *decoder, struct pgo_cursor *in) {
    struct pgo_cursor start = *in;
    uint64_t key = pgo_cursor_uleb(in);
    if (in->failed || key >= pgo_llvm_key_count(decoder)) {
        pgo_cursor_fail(in);
        return (struct pgo_entry){0};
    }
    struct pgo_entry entry = decoder->contexts ? decoder->context_table.at[key]
                                               : (struct pgo_entry){.name = take_name(decoder, &start)};
    entry.key = key;
    return entry;
}

/* Functions */

static struct pgo_error *too_deep(const struct pgo_cursor *in) {
    return pgo_cursor_error(in, "inlinees nest more than %d deep", PGO_MAX_INLINE_DEPTH);
}

static struct pgo_error *skip_body(const struct pgo_llvm_decoder *decoder, struct pgo_cursor *in,
                                   unsigned depth) {
    if (depth > PGO_MAX_INLINE_DEPTH)
        return too_deep(in);
    pgo_cursor_uleb(in);
    for (uint32_t lines = take_count(in, SMALLEST_LINE); lines && !in->failed; lines--) {
        skip_numbers(in, 3);
        skip_numbers(in, 2 * take_count(in, SMALLEST_TARGET));
    }
    for (uint32_t inlinees = take_count(in, SMALLEST_INLINEE); inlinees && !in->failed; inlinees--) {
        skip_numbers(in, 3);
        PGO_TRY(skip_body(decoder, in, depth + 1));
    }
    for (uint32_t sites = decoder->vtables ? take_count(in, SMALLEST_FRAME) : 0; sites && !in->failed;
         sites--) {
        skip_numbers(in, 2);
        skip_numbers(in, 2 * take_count(in, SMALLEST_TARGET));
    }
    return NULL;
}

struct pgo_error *pgo_llvm_skim_functions(const struct pgo_llvm_decoder *decoder, struct pgo_cursor in,
                                          uint32_t section, pgo_entries *entries) {
    while (pgo_cursor_remaining(&in)) {
        const uint8_t *start = in.at;
        pgo_cursor_uleb(&in);
        struct pgo_entry entry = pgo_llvm_read_key(decoder, &in);
        PGO_TRY(skip_body(decoder, &in, 0));
        PGO_TRY(pgo_cursor_check(&in, "a function"));
        entry.start = start;
        entry.end = in.at;
        entry.section = section;
        PGO_PUSH(*entries, entry);
    }
    return NULL;
}

struct body_reader {
    const struct pgo_llvm_decoder *decoder;
    struct pgo_arena *arena;
    struct pgo_cursor in;
    size_t inlinee_room; /* how many more could fit: each level must not claim the same bytes again */
    bool too_deep;
};

static void read_targets(struct body_reader *reader, struct pgo_location location, uint32_t count,
                         pgo_targets *targets) {
    PGO_RESERVE_IN(reader->arena, *targets, (size_t)targets->len + count);
    while (count--) {
        const struct pgo_name *name = take_name(reader->decoder, &reader->in);
        targets->at[targets->len++] = (struct pgo_target){location, name, pgo_cursor_uleb(&reader->in)};
    }
}

/* Returns whether the lines came in order. */
static inline bool read_lines(struct body_reader *reader, struct pgo_samples *samples) {
    struct pgo_cursor *in = &reader->in;
    uint32_t count = samples->lines.len = samples->lines.capacity = take_count(in, SMALLEST_LINE);
    struct pgo_line *lines = samples->lines.at = pgo_arena_alloc(reader->arena, count * sizeof *lines);
    bool in_order = true;
    uint64_t least_key = 0;
    for (struct pgo_line *line = lines; line < lines + count; line++) {
        struct pgo_location location = take_location(in, PGO_MAX_LINE_OFFSET);
        *line = (struct pgo_line){location, pgo_cursor_uleb(in)};
        in_order &= pgo_location_key(location) >= least_key;
        least_key = pgo_location_key(location) + 1;
        uint32_t target_count = take_count(in, SMALLEST_TARGET);
        if (target_count) {
            in_order &= target_count == 1;
            read_targets(reader, location, target_count, &samples->targets);
        }
    }
    return in_order;
}

static void read_body(struct body_reader *reader, unsigned depth, struct pgo_samples *samples) {
    struct pgo_cursor *in = &reader->in;
    samples->total = pgo_cursor_uleb(in);
    bool in_order = read_lines(reader, samples);

    uint32_t count = take_count(in, SMALLEST_INLINEE);
    if (count) {
        reader->too_deep = depth == PGO_MAX_INLINE_DEPTH;
        if (reader->too_deep || count > reader->inlinee_room) {
            pgo_cursor_fail(in);
            return;
        }
        reader->inlinee_room -= count;
        samples->inlinees.at = pgo_arena_alloc(reader->arena, count * sizeof *samples->inlinees.at);
        samples->inlinees.len = samples->inlinees.capacity = count;
    }
    for (uint32_t i = 0; i < count && !in->failed; i++) {
        struct pgo_samples *inlinee = samples->inlinees.at[i] =
            PGO_ARENA_NEW(reader->arena, struct pgo_samples);
        inlinee->call_site = take_location(in, UINT32_MAX);
        inlinee->name = take_name(reader->decoder, in);
        in_order &=
            i == 0 || pgo_location_compare(samples->inlinees.at[i - 1]->call_site, inlinee->call_site) < 0;
        read_body(reader, depth + 1, inlinee);
    }

    for (uint32_t sites = reader->decoder->vtables ? take_count(in, SMALLEST_FRAME) : 0; sites; sites--) {
        struct pgo_location location = take_location(in, UINT32_MAX);
        read_targets(reader, location, take_count(in, SMALLEST_TARGET), &samples->vtables);
        in_order = false;
    }
    if (!in_order && !in->failed)
        pgo_samples_normalize_top(reader->arena, samples);
}

struct pgo_error *pgo_llvm_read_function(const struct pgo_llvm_decoder *decoder,
                                         const struct pgo_origin *origin, const struct pgo_entry *entry,
                                         struct pgo_arena *arena, struct pgo_samples *samples) {
    struct body_reader reader = {.decoder = decoder,
                                 .arena = arena,
                                 .in = {.at = entry->start, .end = entry->end, .origin = origin},
                                 .inlinee_room = (entry->end - entry->start) / SMALLEST_INLINEE};
    samples->head = pgo_cursor_uleb(&reader.in);
    if (pgo_cursor_uleb(&reader.in) != entry->key)
        pgo_cursor_fail(&reader.in);
    read_body(&reader, 0, samples);
    if (reader.too_deep)
        return too_deep(&reader.in);
    if (reader.in.failed || pgo_cursor_remaining(&reader.in))
        return pgo_cursor_error(&reader.in, "the function %s is cut short or damaged", entry->name->text);
    return NULL;
}

/* Metadata */

/* The tree is in preorder, so a count of the nodes still owed stands in for recursion. */
void pgo_llvm_skip_metadata(const struct pgo_llvm_decoder *decoder, struct pgo_cursor *in) {
    for (uint64_t owed = 1; !in->failed;) {
        skip_numbers(in, decoder->checksums + decoder->attributes);
        owed += decoder->contexts ? 0 : take_count(in, SMALLEST_FRAME);
        if (--owed == 0)
            break;
        skip_numbers(in, 3);
    }
}

static struct pgo_samples *find_inlinee(const struct pgo_samples *samples, uint32_t likely,
                                        struct pgo_location call_site, const struct pgo_name *name) {
    struct pgo_samples *inlinee = likely < samples->inlinees.len ? samples->inlinees.at[likely] : NULL;
    if (G_LIKELY(inlinee && inlinee->name == name &&
                 pgo_location_compare(inlinee->call_site, call_site) == 0))
        return inlinee;
    return name ? pgo_samples_find_inlinee(samples, call_site, name) : NULL;
}

void pgo_llvm_read_metadata(const struct pgo_llvm_decoder *decoder, struct pgo_cursor *in,
                            struct pgo_samples *samples) {
    if (decoder->checksums)
        samples->checksum = pgo_cursor_uleb(in);
    if (decoder->attributes)
        samples->attributes = pgo_cursor_uleb(in);
    uint32_t count = decoder->contexts ? 0 : pgo_cursor_uleb(in);
    if (count > samples->inlinees.len)
        pgo_cursor_fail(in);
    for (uint32_t i = 0; i < count && !in->failed; i++) {
        struct pgo_location call_site = take_location(in, UINT32_MAX);
        struct pgo_samples *inlinee = find_inlinee(samples, i, call_site, take_name(decoder, in));
        if (inlinee)
            pgo_llvm_read_metadata(decoder, in, inlinee);
        else
            pgo_cursor_fail(in);
    }
}
