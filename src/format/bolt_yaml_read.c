/* Reads BOLT's YAML, version 1. As in BOLT, keys may come in any order, and unknown ones are skipped. */
#include "format/bolt_codec.h"
#include "format/yaml.h"

struct reader {
    struct pgo_yaml yaml;
    struct pgo_bolt_profile *profile;
    struct pgo_buffer copy;
    /* Lists grow here, and go to the profile's arena at their final size. */
    PGO_VECTOR(struct pgo_bolt_block) blocks;
    PGO_VECTOR(struct pgo_bolt_call) calls;
    PGO_VECTOR(struct pgo_bolt_edge) edges;
};

#define MOVE_LIST(reader, list, ret)                                                                     \
    do {                                                                                                 \
        (ret).at = pgo_arena_copy(&(reader)->profile->arena, (list).at, (list).len * sizeof *(list).at); \
        (ret).len = (ret).capacity = (list).len;                                                         \
        (list).len = 0;                                                                                  \
    } while (0)

static void read_list(struct reader *reader, void read_item(struct reader *)) {
    if (pgo_yaml_sequence(&reader->yaml))
        while (pgo_yaml_has_item(&reader->yaml))
            read_item(reader);
}

static uint32_t u32(struct reader *reader) {
    return pgo_yaml_number(&reader->yaml, UINT32_MAX);
}

static uint64_t u64(struct reader *reader) {
    return pgo_yaml_number(&reader->yaml, UINT64_MAX);
}

static const char *string(struct reader *reader) {
    return pgo_bolt_string(&reader->profile->arena, pgo_yaml_string(&reader->yaml));
}

static const char *anything(struct reader *reader) {
    reader->copy.len = 0;
    pgo_yaml_copy(&reader->yaml, &reader->copy);
    pgo_buffer_bytes(&reader->copy, "", 1);
    return pgo_bolt_string(&reader->profile->arena, reader->copy.at);
}

static unsigned one_of(struct reader *reader, const char *const *words) {
    size_t line = pgo_yaml_line(&reader->yaml);
    const char *word = pgo_yaml_string(&reader->yaml);
    unsigned index = 0;
    while (words[index] && g_ascii_strcasecmp(words[index], word) != 0)
        index++;
    if (!words[index]) {
        g_autofree char *choices = g_strjoinv(", ", (char **)words);
        pgo_yaml_fail(&reader->yaml, line, "expected one of %s", choices);
    }
    return index;
}

static bool flag(struct reader *reader) {
    return one_of(reader, (const char *const[]){"false", "true", NULL});
}

/* A mapping that is being read. */
struct record {
    const char *noun;
    const char *const *keys; /* the required ones first; it ends with NULL */
    unsigned required;
    size_t line;
    unsigned seen; /* a bit for each key */
    unsigned key;  /* the index of the current one */
};

static struct record begin(struct reader *reader, const char *noun, const char *const *keys,
                           unsigned required) {
    struct record record = {noun, keys, required, .line = pgo_yaml_line(&reader->yaml)};
    pgo_yaml_mapping(&reader->yaml);
    return record;
}

/* Steps to the value of the next known key, if there is one. */
static bool next_key(struct reader *reader, struct record *record) {
    struct pgo_bolt_profile *profile = reader->profile;
    for (; pgo_yaml_has_key(&reader->yaml); anything(reader)) {
        record->key = pgo_yaml_find(&reader->yaml, record->keys);
        if (!record->keys[record->key]) {
            const char *key = pgo_yaml_string(&reader->yaml);
            profile->header.skipped_key =
                profile->header.skipped_key ?: pgo_bolt_string(&profile->arena, key);
            continue;
        }
        if (record->seen & 1U << record->key)
            pgo_yaml_fail(&reader->yaml, record->line, "this %s has `%s` twice", record->noun,
                          record->keys[record->key]);
        record->seen |= 1U << record->key;
        return true;
    }
    unsigned missing = __builtin_ctz(~record->seen);
    if (missing < record->required)
        pgo_yaml_fail(&reader->yaml, record->line, "this %s is cut short: it has no `%s`", record->noun,
                      record->keys[missing]);
    return false;
}

static void read_call(struct reader *reader) {
    enum { OFF, FID, CNT, DISC, MIS, PP, PPN, IND };
    static const char *const keys[] = {"off", "fid", "cnt", "disc", "mis", "pp", "ppn", "ind", NULL};
    struct pgo_bolt_call call = {0};
    for (struct record record = begin(reader, "call", keys, DISC); next_key(reader, &record);) {
        switch (record.key) {
        case OFF:
            call.offset = u32(reader);
            break;
        case FID:
            call.callee_id = u32(reader);
            break;
        case CNT:
            call.count = u64(reader);
            break;
        case DISC:
            call.entry = u32(reader);
            break;
        case MIS:
            call.mispredicts = u64(reader);
            break;
        case PP:
            call.probe.index = u32(reader);
            break;
        case PPN:
            call.probe.node = u32(reader);
            break;
        default:
            call.probe.is_indirect = flag(reader);
        }
    }
    PGO_PUSH(reader->calls, call);
}

static void read_edge(struct reader *reader) {
    enum { BID, CNT, MIS };
    static const char *const keys[] = {"bid", "cnt", "mis", NULL};
    struct pgo_bolt_edge edge = {0};
    for (struct record record = begin(reader, "successor", keys, MIS); next_key(reader, &record);) {
        if (record.key == BID)
            edge.to = u32(reader);
        else
            *(record.key == CNT ? &edge.count : &edge.mispredicts) = u64(reader);
    }
    PGO_PUSH(reader->edges, edge);
}

static void read_block(struct reader *reader) {
    enum { BID, INSNS, HASH, SUCC, CALLS, EXEC, EVENTS, PROBES };
    static const char *const keys[] = {"bid",  "insns",  "hash",   "succ", "calls",
                                       "exec", "events", "probes", NULL};
    struct pgo_bolt_block block = {0};
    for (struct record record = begin(reader, "block", keys, HASH); next_key(reader, &record);) {
        switch (record.key) {
        case BID:
            block.index = u32(reader);
            break;
        case INSNS:
            block.instruction_count = u32(reader);
            break;
        case HASH:
            block.hash = u64(reader);
            break;
        case SUCC:
            read_list(reader, read_edge);
            MOVE_LIST(reader, reader->edges, block.successors);
            break;
        case CALLS:
            read_list(reader, read_call);
            MOVE_LIST(reader, reader->calls, block.calls);
            break;
        case EXEC:
            block.executions = u64(reader);
            break;
        case EVENTS:
            block.events = u64(reader);
            break;
        default:
            block.probes = anything(reader);
        }
    }
    PGO_PUSH(reader->blocks, block);
}

static void add_function(struct reader *reader, struct pgo_bolt_function *function, size_t line) {
    struct pgo_bolt_profile *profile = reader->profile;
    struct pgo_bolt_function *earlier = pgo_bolt_profile_find(profile, function->name, true);
    if (!earlier) {
        *pgo_bolt_profile_function(profile, function->name, true) = *function;
    } else if (earlier->hash == function->hash && earlier->block_count == function->block_count) {
        pgo_bolt_function_absorb(&profile->arena, earlier, function);
    } else {
        pgo_yaml_fail(&reader->yaml, line, "an earlier function has this name too, but other code");
    }
}

static void read_function(struct reader *reader) {
    enum { NAME, FID, HASH, EXEC, NBLOCKS, BLOCKS, EXTERN, INLINE_TREE };
    static const char *const keys[] = {"name",   "fid",    "hash",        "exec", "nblocks",
                                       "blocks", "extern", "inline_tree", NULL};
    struct pgo_bolt_function function = {.is_symbol = true};
    struct record record = begin(reader, "function", keys, BLOCKS);
    while (next_key(reader, &record)) {
        switch (record.key) {
        case NAME:
            function.name = pgo_names_intern_string(reader->profile->names, pgo_yaml_string(&reader->yaml));
            break;
        case FID:
            function.id = u32(reader);
            break;
        case HASH:
            function.hash = u64(reader);
            break;
        case EXEC:
            function.executions = u64(reader);
            break;
        case NBLOCKS:
            function.block_count = u32(reader);
            break;
        case BLOCKS:
            read_list(reader, read_block);
            MOVE_LIST(reader, reader->blocks, function.blocks);
            break;
        case EXTERN:
            function.external_entries = u64(reader);
            break;
        default:
            function.inline_tree = anything(reader);
        }
    }
    if (function.name)
        add_function(reader, &function, record.line);
}

/* Releases after 22 write `brstack` for `lbr`, and read both. */
static void read_kind(struct reader *reader) {
    enum { LBR, BRSTACK, SAMPLE, MEMEVENT };
    unsigned kind = one_of(reader, (const char *const[]){"lbr", "brstack", "sample", "memevent", NULL});
    reader->profile->header.has_branches &= kind != SAMPLE;
    reader->profile->header.has_memory_events |= kind == MEMEVENT;
}

static void read_header(struct reader *reader) {
    enum { VERSION, BINARY, FLAGS, BUILD_ID, ORIGIN, EVENTS, DFS_ORDER, HASH_FUNC };
    static const char *const keys[] = {"profile-version", "binary-name",    "profile-flags",
                                       "binary-build-id", "profile-origin", "profile-events",
                                       "dfs-order",       "hash-func",      NULL};
    struct pgo_bolt_header *header = &reader->profile->header;
    header->is_dfs_order = header->uses_std_hash = true;
    for (struct record record = begin(reader, "header", keys, BUILD_ID); next_key(reader, &record);) {
        switch (record.key) {
        case VERSION:
            if (u32(reader) != 1)
                pgo_yaml_fail(&reader->yaml, record.line, "only profile-version 1 is known");
            break;
        case BINARY:
            header->binary_name = string(reader);
            break;
        case FLAGS:
            read_list(reader, read_kind);
            break;
        case BUILD_ID:
            header->build_id = string(reader);
            break;
        case ORIGIN:
            header->origin = string(reader);
            break;
        case EVENTS:
            header->events = string(reader);
            break;
        case DFS_ORDER:
            header->is_dfs_order = flag(reader);
            break;
        default:
            header->uses_std_hash = one_of(reader, (const char *const[]){"xxh3", "std-hash", NULL});
        }
    }
}

/* To YAML, a key without a value is whole, and so is a word that has lost its last letters or digits. */
static struct pgo_error *check_end(const struct pgo_file *file, struct pgo_text text) {
    const char *end = text.end;
    while (end > text.at && g_ascii_isspace(end[-1]))
        end--;
    if (end == text.at || strchr("]}", end[-1]) || (end - text.at > 3 && memcmp(end - 3, "...", 3) == 0))
        return NULL;
    if (end[-1] == ':')
        return pgo_error_advise(pgo_text_error(file, end, "the file is cut short: this key has no value"),
                                "copy or make the file again; or, if it is whole, end it with a line `...`");
    return strchr("\n\r", text.end[-1]) ? NULL : pgo_bolt_unfinished_line(file);
}

static struct pgo_error *read_profile(const struct pgo_file *file, struct pgo_text text, bool quick,
                                      struct pgo_bolt_profile *profile) {
    enum { HEADER, FUNCTIONS, PROBE_TABLE };
    static const char *const keys[] = {"header", "functions", "pseudo_probe_desc", NULL};
    struct reader reader = {.profile = profile};
    pgo_yaml_init(&reader.yaml, file, text, quick);
    for (struct record record = begin(&reader, "profile", keys, PROBE_TABLE); next_key(&reader, &record);) {
        if (record.key == HEADER)
            read_header(&reader);
        else if (record.key == PROBE_TABLE)
            profile->header.probe_table = anything(&reader);
        else
            read_list(&reader, read_function);
    }
    pgo_buffer_deinit(&reader.copy);
    PGO_FREE(reader.blocks);
    PGO_FREE(reader.calls);
    PGO_FREE(reader.edges);
    return pgo_yaml_finish(&reader.yaml);
}

struct pgo_error *pgo_bolt_yaml_read(const struct pgo_file *file, struct pgo_bolt_profile *profile) {
    struct pgo_text text;
    PGO_TRY(pgo_text_of_file(file, &text));
    PGO_TRY(check_end(file, text));
    struct pgo_error *error = read_profile(file, text, true, profile);
    if (!error)
        return NULL;
    pgo_error_destroy(error);
    pgo_bolt_profile_clear(profile);
    return read_profile(file, text, false, profile);
}
