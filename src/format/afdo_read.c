#include "base/cursor.h"
#include "base/saturate.h"
#include "format/afdo.h"
#include "profile/algebra.h"
#include "profile/structors.h"
#include "profile/tags.h"

#include <inttypes.h>

/* "407*": what create_gcov writes unless it is given a version. The layout is that of version 1. */
enum { GOOGLE_VERSION = 0x3430372a };

/* The least that each part takes in the file. */
enum { STRING_SIZE = 4, PERCENTILE_SIZE = 20, POSITION_SIZE = 16, TARGET_SIZE = 20, CALL_SITE_SIZE = 16 };

struct symbol {
    const struct pgo_name *name, *qualified_name; /* NULL for the empty string */
    const struct pgo_name *inlined_name;          /* NULL if it is the same */
};

struct afdo {
    struct pgo_origin origin;
    bool is_padded;
    PGO_VECTOR(struct symbol) symbols;
};

static bool is_afdo(const struct pgo_file *file) {
    return pgo_has_magic(file, PGO_AFDO_MAGIC);
}

static struct pgo_error *expect_tag(struct pgo_cursor *in, uint32_t tag, const char *section) {
    struct pgo_cursor start = *in;
    if (pgo_cursor_u32(in) == tag)
        return NULL;
    return pgo_cursor_error(&start, in->failed ? "the file is cut short before %s" : "%s is missing",
                            section);
}

/* 0, and a failure, unless that many items can follow. */
static uint32_t read_count(struct pgo_cursor *in, size_t item_size) {
    uint32_t count = pgo_cursor_u32(in);
    if (count <= pgo_cursor_remaining(in) / item_size)
        return count;
    pgo_cursor_fail(in);
    return 0;
}

/* Functions */

static const struct pgo_name *name_at(const struct afdo *afdo, struct pgo_cursor *in, uint64_t index) {
    const struct pgo_name *name = index < afdo->symbols.len ? afdo->symbols.at[index].name : NULL;
    if (!name)
        pgo_cursor_fail(in);
    return name;
}

static struct pgo_location read_location(struct pgo_cursor *in) {
    uint32_t packed = pgo_cursor_u32(in);
    return (struct pgo_location){packed >> 16, packed & UINT16_MAX};
}

static void read_position(const struct afdo *afdo, struct pgo_cursor *in, struct pgo_arena *arena,
                          struct pgo_samples *samples) {
    struct pgo_location location = read_location(in);
    uint32_t target_count = read_count(in, TARGET_SIZE);
    uint64_t count = pgo_cursor_u64(in);
    PGO_PUSH_IN(arena, samples->lines, (struct pgo_line){location, count});
    pgo_accumulate(&samples->total, count);
    for (; target_count && !in->failed; target_count--) {
        pgo_cursor_u32(in); /* the kind of histogram, which GCC ignores */
        const struct pgo_name *callee = name_at(afdo, in, pgo_cursor_u64(in));
        PGO_PUSH_IN(arena, samples->targets, (struct pgo_target){location, callee, pgo_cursor_u64(in)});
    }
}

/* The skim has bounded the depth. */
static void read_instance(const struct afdo *afdo, struct pgo_cursor *in, struct pgo_arena *arena,
                          struct pgo_samples *samples) {
    uint32_t position_count = read_count(in, POSITION_SIZE), call_site_count = read_count(in, CALL_SITE_SIZE);
    PGO_RESERVE_IN(arena, samples->lines, position_count);
    for (; position_count && !in->failed; position_count--)
        read_position(afdo, in, arena, samples);
    for (; call_site_count && !in->failed; call_site_count--) {
        struct pgo_samples *inlinee = PGO_ARENA_NEW(arena, struct pgo_samples);
        inlinee->call_site = read_location(in);
        uint32_t index = pgo_cursor_u32(in);
        const struct pgo_name *name = name_at(afdo, in, index);
        inlinee->name =
            name && afdo->symbols.at[index].inlined_name ? afdo->symbols.at[index].inlined_name : name;
        read_instance(afdo, in, arena, inlinee);
        PGO_PUSH_IN(arena, samples->inlinees, inlinee);
        pgo_accumulate(&samples->total, inlinee->total);
    }
    if (!in->failed)
        pgo_samples_normalize_top(arena, samples);
}

/* An entry starts at the function's count of entries, and its instance `key` bytes on. */
static struct pgo_error *read_afdo(const struct pgo_reader *reader, const struct pgo_entry *entry,
                                   struct pgo_arena *arena, struct pgo_samples *samples) {
    const struct afdo *afdo = reader->state;
    struct pgo_cursor in = {entry->start, entry->end, &afdo->origin, false};
    struct pgo_cursor preamble = pgo_cursor_slice(&in, entry->key);
    samples->head = pgo_cursor_u64(&preamble);
    pgo_cursor_u32(&in); /* the name */
    read_instance(afdo, &in, arena, samples);
    return in.failed
               ? pgo_cursor_error(&in, "%s refers to a name that is not in the table", entry->name->text)
               : NULL;
}

static struct pgo_error *skip_instance(struct pgo_cursor *in, unsigned depth) {
    if (depth > PGO_MAX_INLINE_DEPTH)
        return pgo_cursor_error(in, "inlining is more than %d deep", PGO_MAX_INLINE_DEPTH);
    pgo_cursor_u32(in);
    uint32_t position_count = read_count(in, POSITION_SIZE), call_site_count = read_count(in, CALL_SITE_SIZE);
    for (; position_count && !in->failed; position_count--) {
        read_location(in);
        uint32_t target_count = pgo_cursor_u32(in);
        pgo_cursor_u64(in);
        pgo_cursor_take_array(in, target_count, TARGET_SIZE);
    }
    for (; call_site_count && !in->failed; call_site_count--) {
        read_location(in);
        PGO_TRY(skip_instance(in, depth + 1));
    }
    return pgo_cursor_check(in, "a function");
}

static struct pgo_error *skim_functions(struct pgo_reader *reader, struct pgo_cursor *in) {
    struct pgo_contents *contents = &reader->contents;
    PGO_TRY(expect_tag(in, PGO_AFDO_FUNCTIONS_TAG, "the section of functions"));
    pgo_cursor_u32(in); /* a length, which writers disagree about and GCC ignores */
    for (uint32_t count = pgo_cursor_u32(in); count; count--) {
        struct pgo_entry entry = {.start = in->at};
        pgo_cursor_u64(in);
        uint64_t first_run = contents->traits.afdo_version >= PGO_AFDO_FILES ? pgo_cursor_u64(in) : 0;
        entry.key = in->at - entry.start;
        struct pgo_cursor at_name = *in;
        PGO_TRY(skip_instance(in, 0));
        entry.end = in->at;
        entry.section = pgo_cursor_u32(&at_name);
        entry.name = name_at(reader->state, &at_name, entry.section);
        if (!entry.name)
            return pgo_cursor_error(&at_name, "the name of a function is not in the table");
        PGO_PUSH(contents->entries, entry);
        if (first_run) {
            const struct afdo *afdo = reader->state;
            PGO_PUSH(reader->qualified_tags, (struct pgo_tag){afdo->symbols.at[entry.section].qualified_name,
                                                              .first_run = first_run});
        }
    }
    return NULL;
}

/* Names */

/* NULL if it is empty. */
static const struct pgo_name *read_string(struct pgo_reader *reader, struct pgo_cursor *in) {
    const struct afdo *afdo = reader->state;
    struct pgo_cursor bytes = pgo_cursor_slice(in, (uint64_t)pgo_cursor_u32(in) * (afdo->is_padded ? 4 : 1));
    size_t len = 0;
    const char *text = pgo_cursor_remaining(&bytes) ? pgo_cursor_string(&bytes, &len) : "";
    if (bytes.failed)
        pgo_cursor_fail(in);
    return len && !in->failed ? pgo_names_intern(reader->names, text, len) : NULL;
}

/* create_gcov 0.19 pads even in version 2. The first name is empty, and no length starts with three zeros;
 * but the tag does that follows if there is no other name. */
static bool starts_with_padding(struct pgo_cursor in, uint32_t count) {
    if (pgo_cursor_u32(&in) != 1 || pgo_cursor_u8(&in) != 0)
        return false;
    uint32_t next = pgo_cursor_u32(&in);
    return (next & 0xffffff) == 0 && (count > 1 || next != PGO_AFDO_FUNCTIONS_TAG);
}

static const struct pgo_name *without_namesake_suffix(struct pgo_names *names, const struct pgo_name *name) {
    const char *suffix = g_strrstr(name->text, PGO_AFDO_NAMESAKE_SUFFIX);
    if (!suffix || suffix == name->text)
        return name;
    const char *number = suffix + strlen(PGO_AFDO_NAMESAKE_SUFFIX);
    return number[strspn(number, G_CSET_DIGITS)] ? name
                                                 : pgo_names_intern(names, name->text, suffix - name->text);
}

static struct pgo_error *read_names(struct pgo_reader *reader, struct pgo_cursor *in) {
    struct afdo *afdo = reader->state;
    bool has_files = reader->contents.traits.afdo_version >= PGO_AFDO_FILES;
    PGO_TRY(expect_tag(in, PGO_AFDO_NAMES_TAG, "the table of names"));
    pgo_cursor_u32(in);
    PGO_LOCAL(pgo_name_list, files);
    for (uint32_t count = has_files ? read_count(in, STRING_SIZE) : 0; count && !in->failed; count--) {
        const struct pgo_name *file = read_string(reader, in);
        if (file && file->len > PGO_AFDO_MAX_FILE_NAME_SIZE)
            return pgo_cursor_error(in, "the name of a source file has more than %d bytes",
                                    PGO_AFDO_MAX_FILE_NAME_SIZE);
        PGO_PUSH(files, file);
    }

    uint32_t count = read_count(in, STRING_SIZE);
    if (!afdo->is_padded && !has_files && starts_with_padding(*in, count))
        afdo->is_padded = reader->contents.is_misencoded = true;
    for (; count && !in->failed; count--) {
        const struct pgo_name *name = read_string(reader, in);
        uint32_t file = has_files ? pgo_cursor_u32(in) : PGO_AFDO_NO_FILE;
        if (file != PGO_AFDO_NO_FILE && file >= files.len) {
            pgo_cursor_fail(in);
        } else if (name && file != PGO_AFDO_NO_FILE && files.at[file]) {
            name =
                pgo_name_qualify(reader->names, without_namesake_suffix(reader->names, name), files.at[file]);
            PGO_PUSH(reader->qualified_tags, (struct pgo_tag){name, .file = files.at[file]});
        }
        const struct pgo_name *inlined =
            name && !has_files
                ? pgo_structor_respell(reader->names, name, PGO_UNIFIED_STRUCTOR, PGO_BASE_STRUCTOR)
                : NULL;
        PGO_PUSH_IN(&reader->arena, afdo->symbols, (struct symbol){name, name, inlined});
    }
    return pgo_cursor_check(in, "the table of names");
}

static void rename_entries(struct pgo_reader *reader) {
    const struct afdo *afdo = reader->state;
    PGO_FOREACH (entry, reader->contents.entries)
        entry->name = afdo->symbols.at[entry->section].name;
}

static void shorten_names(struct pgo_reader *reader) {
    struct afdo *afdo = reader->state;
    g_autoptr(GHashTable) short_names = pgo_tags_short_names(reader->names, reader->qualified_tags);
    PGO_FOREACH (symbol, afdo->symbols)
        symbol->name = g_hash_table_lookup(short_names, symbol->name) ?: symbol->name;
    rename_entries(reader);
    PGO_FOREACH (tag, reader->qualified_tags) {
        const struct pgo_name *name = g_hash_table_lookup(short_names, tag->function) ?: tag->function;
        PGO_PUSH(reader->contents.tags, (struct pgo_tag){name, tag->file, tag->first_run});
    }
    pgo_tags_add(&reader->contents.tags, (pgo_tags){0});
}

static void qualify_names(struct pgo_reader *reader) {
    struct afdo *afdo = reader->state;
    PGO_FOREACH (symbol, afdo->symbols)
        symbol->name = symbol->qualified_name;
    rename_entries(reader);
    reader->contents.tags.len = 0;
    pgo_tags_add(&reader->contents.tags, reader->qualified_tags);
}

/* The file */

static struct pgo_error *read_version(struct pgo_reader *reader, struct pgo_cursor *in) {
    pgo_cursor_take(in, strlen(PGO_AFDO_MAGIC));
    uint32_t version = pgo_cursor_u32(in);
    pgo_cursor_u32(in);
    PGO_TRY(pgo_cursor_check(in, "the header"));
    reader->contents.is_misencoded = version == GOOGLE_VERSION;
    if (version == GOOGLE_VERSION)
        version = 1;
    /* A .gcda file has the same magic, and the compiler's release in four letters. */
    if (version > UINT16_MAX)
        return pgo_error_advise(
            pgo_error_create("%s: not a sample profile: it is an instrumentation profile of GCC",
                             reader->file.path),
            "use gcov-tool for it");
    if (version < 1 || version > PGO_AFDO_LAST_VERSION)
        return pgo_error_advise(pgo_error_create("%s: version %" PRIu32 " of GCC's format is not supported",
                                                 reader->file.path, version),
                                "use a profile of version 1 to %d, or a newer pgokit", PGO_AFDO_LAST_VERSION);
    reader->contents.traits.afdo_version = version;
    return NULL;
}

/* It follows from the counts. */
static struct pgo_error *skip_summary(struct pgo_cursor *in) {
    enum { TOTALS = 5 };
    PGO_TRY(expect_tag(in, PGO_AFDO_SUMMARY_TAG, "the summary"));
    pgo_cursor_take_array(in, TOTALS, sizeof(uint64_t));
    pgo_cursor_take_array(in, pgo_cursor_u64(in), PERCENTILE_SIZE);
    return pgo_cursor_check(in, "the summary");
}

/* No GCC has a use for either section, and some writers leave out the second. */
static struct pgo_error *skip_trailer(struct pgo_cursor *in) {
    PGO_TRY(expect_tag(in, PGO_AFDO_MODULES_TAG, "the section of modules"));
    pgo_cursor_u32(in);
    if (pgo_cursor_u32(in) != 0)
        return pgo_cursor_error(in, "the profile groups modules, which GCC does not accept");
    if (pgo_cursor_remaining(in)) {
        PGO_TRY(expect_tag(in, PGO_AFDO_WORKING_SETS_TAG, "the section of working sets"));
        pgo_cursor_u32(in);
        pgo_cursor_take_array(in, PGO_AFDO_WORKING_SETS, PGO_AFDO_WORKING_SET_SIZE);
    }
    PGO_TRY(pgo_cursor_check(in, "the last section"));
    return pgo_cursor_remaining(in) ? pgo_cursor_error(in, "the file goes on after its last section") : NULL;
}

static struct pgo_error *open_afdo(struct pgo_reader *reader,
                                   G_GNUC_UNUSED const struct pgo_parallel *parallel) {
    struct afdo *afdo = reader->state = PGO_ARENA_NEW(&reader->arena, struct afdo);
    afdo->origin = (struct pgo_origin){reader->file.bytes, reader->file.path, PGO_DAMAGED_PROFILE_REMEDY};
    struct pgo_cursor in = pgo_cursor_over(&afdo->origin, reader->file.size);
    PGO_TRY(read_version(reader, &in));
    afdo->is_padded = reader->contents.traits.afdo_version < PGO_AFDO_UNPADDED_STRINGS;
    if (reader->contents.traits.afdo_version >= PGO_AFDO_FILES)
        PGO_TRY(skip_summary(&in));
    PGO_TRY(read_names(reader, &in));
    PGO_TRY(skim_functions(reader, &in));
    shorten_names(reader);
    return skip_trailer(&in);
}

const struct pgo_format pgo_format_gcc = {
    .name = "gcc",
    .recognizes = is_afdo,
    .features = PGO_FEATURE_TAGS,
    .open = open_afdo,
    .read = read_afdo,
    .qualify_names = qualify_names,
    .can_hold = pgo_afdo_can_hold,
    .write = pgo_afdo_write,
};
