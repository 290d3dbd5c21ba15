#include "record/space.h"

#include "record/hold.h"
#include "record/image.h"
#include "record/proc.h"

/* What no check of a burst can see, such as code that is patched in place, is found after so many. */
enum { BURSTS_PER_REREAD = 128 };

struct mapping {
    struct pgo_perf_mapping record; /* owns its path */
    struct pgo_image image;         /* if it has none, it cannot be checked */
    bool is_fixed;                  /* not writable, and checked by its image */
    bool is_announced;
    uint64_t last_burst; /* that ran through it */
};

typedef PGO_VECTOR(struct mapping) mapping_vector;

struct pgo_space {
    mapping_vector mappings; /* by address */
    struct pgo_code_cache *code;
    uint64_t burst, burst_of_list;
    pid_t tid; /* of this burst */
    bool is_stale;
};

struct pgo_space *pgo_space_create(void) {
    struct pgo_space *space = g_new0(struct pgo_space, 1);
    space->code = pgo_code_cache_create();
    return space;
}

static void free_mappings(mapping_vector *mappings) {
    PGO_FOREACH (mapping, *mappings)
        g_free((char *)mapping->record.path);
    PGO_FREE(*mappings);
}

void pgo_space_destroy(struct pgo_space *space) {
    if (!space)
        return;
    free_mappings(&space->mappings);
    pgo_code_cache_destroy(space->code);
    g_free(space);
}

static struct mapping *find_mapping(const struct pgo_space *space, uint64_t address) {
    struct mapping *mapping = PGO_FIND_LAST(each, space->mappings, each->record.start <= address);
    return mapping && address < mapping->record.end ? mapping : NULL;
}

bool pgo_space_is_code(const struct pgo_space *space, uint64_t address) {
    return find_mapping(space, address);
}

/* The list of mappings */

struct maps_line {
    uint64_t start, end, file_offset, inode;
    const char *permissions, *path;
};

/* "START-END rwxp OFFSET MAJOR:MINOR INODE   PATH" */
static struct maps_line parse_line(char *at) {
    struct maps_line line;
    line.start = strtoull(at, &at, 16);
    line.end = strtoull(at + 1, &at, 16);
    line.permissions = at + 1;
    line.file_offset = strtoull(at + sizeof " rwxp", &at, 16);
    line.inode = strtoull(strchrnul(at + 1, ' '), &at, 10);
    /* A build that has replaced a running program leaves it this mark, but its build id still finds it. */
    if (g_str_has_suffix(at, " (deleted)"))
        *strrchr(at, ' ') = '\0';
    line.path = at + strspn(at, " ");
    return line;
}

/* `head` is the last line so far that maps the start of a file. */
static struct mapping describe(const struct pgo_space *space, struct maps_line line, struct maps_line head) {
    /* perf's name for code that comes from no file. */
    struct mapping mapping = {.record = {.start = line.start,
                                         .end = line.end,
                                         .file_offset = line.file_offset,
                                         .path = g_strdup(*line.path ? line.path : "//anon")}};
    bool has_head = line.inode ? head.inode == line.inode : strcmp(line.path, "[vdso]") == 0;
    if (has_head)
        mapping.image = pgo_image_at(space->tid, line.inode ? head.start : line.start);
    mapping.record.build_id = mapping.image.build_id;
    mapping.record.build_id_size = mapping.image.build_id_size;
    mapping.is_fixed = mapping.image.address && line.permissions[1] != 'w' && line.permissions[3] == 'p';

    const struct mapping *old = find_mapping(space, line.start);
    mapping.is_announced = old && old->is_announced && old->record.start == line.start &&
                           old->record.end == line.end && old->record.file_offset == line.file_offset &&
                           old->image.digest == mapping.image.digest &&
                           pgo_build_id_equal(&old->image.build_id, &mapping.image.build_id) &&
                           strcmp(old->record.path, mapping.record.path) == 0;
    mapping.last_burst = old ? old->last_burst : 0;
    return mapping;
}

static void read_mappings(struct pgo_space *space) {
    g_autofree char *maps = pgo_proc_read(space->tid, "maps");
    mapping_vector mappings = {0};
    struct maps_line head = {0};
    for (char *rest = maps, *text; (text = strsep(&rest, "\n")) && rest;) {
        struct maps_line line = parse_line(text);
        if (line.inode && line.file_offset == 0)
            head = line;
        if (line.permissions[2] == 'x')
            PGO_PUSH(mappings, describe(space, line, head));
    }
    free_mappings(&space->mappings);
    space->mappings = mappings;
    space->burst_of_list = space->burst;
    space->is_stale = false;
    pgo_code_cache_invalidate(space->code, 0, UINT64_MAX);
}

/* The interpreter's view of the thread */

static bool read_page(void *context, uint64_t address, uint8_t *bytes) {
    const struct pgo_space *space = context;
    return pgo_proc_peek(space->tid, address, bytes, PAGE_SIZE);
}

static bool read_xsave(void *context, struct iovec *area) {
    const struct pgo_space *space = context;
    return pgo_hold_read_vectors(space->tid, area);
}

static bool is_code_fixed(void *context, uint64_t address) {
    struct pgo_space *space = context;
    struct mapping *mapping = find_mapping(space, address);
    if (!mapping) {
        space->is_stale = true;
    } else if (mapping->last_burst != space->burst) {
        mapping->last_burst = space->burst;
        space->is_stale |= mapping->image.address && !pgo_image_is_unchanged(space->tid, &mapping->image);
    }
    return !space->is_stale && mapping->is_fixed;
}

struct pgo_burst pgo_space_look_ahead(struct pgo_space *space, struct pgo_interpreter *interpreter, pid_t tid,
                                      const struct user_regs_struct *registers,
                                      struct pgo_burst_limits limits) {
    space->tid = tid;
    if (++space->burst - space->burst_of_list > BURSTS_PER_REREAD || space->mappings.len == 0)
        read_mappings(space);
    const struct pgo_stopped_thread thread = {registers, space, read_page, read_xsave, is_code_fixed};
    struct pgo_burst burst = pgo_interpreter_run(interpreter, space->code, &thread, limits);
    if (space->is_stale)
        read_mappings(space);
    return burst;
}

void pgo_space_confine(const struct pgo_space *space, struct pgo_burst *burst) {
    const struct mapping *mapping = NULL;
    for (uint32_t i = 0; i < burst->branch_count; i++) {
        uint64_t target = burst->branches[i].to;
        if (!mapping || target < mapping->record.start || target >= mapping->record.end)
            mapping = find_mapping(space, target);
        if (!mapping) {
            burst->branch_count = i;
            burst->end = PGO_BURST_FAULT;
        }
    }
}

/* llvm-profgen keeps one load address for a binary, the latest of any process. So a mapping is repeated when
 * another process has since put the same file elsewhere. */
void pgo_space_announce(struct pgo_space *space, struct pgo_perf_writer *writer, struct pgo_perf_task task,
                        GHashTable *placements) {
    PGO_FOREACH (mapping, space->mappings) {
        const char *path = mapping->record.path;
        void *place = (void *)mapping->image.address;
        if (mapping->is_announced &&
            (mapping->last_burst != space->burst || g_hash_table_lookup(placements, path) == place))
            continue;
        pgo_perf_write_mapping(writer, task, &mapping->record);
        g_hash_table_insert(placements, g_strdup(path), place);
        mapping->is_announced = true;
    }
}
