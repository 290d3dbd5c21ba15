#include "perf/history.h"

#include "base/saturate.h"

/* A view is copied at each change, so its size has to be bounded. Past this, the oldest window goes. Only the
 * view that pools all processes gets near it. */
enum { MAX_WINDOWS = 128 };

struct step {
    uint64_t since;
    struct pgo_view view;
};

struct claim {
    struct pgo_window window;
    uint32_t pid; /* who mapped it */
};

typedef PGO_VECTOR(struct claim) claim_vector;

struct process {
    PGO_VECTOR(struct step) steps; /* in order of time */
    claim_vector claims;           /* the latest view, oldest window first; never changed in place */
};

struct pgo_history {
    struct pgo_arena arena;
    GHashTable *processes;
    /* The mappings of all processes as one, for samples whose process is not known. It stays empty if the
     * recording's pids are exact. */
    struct process pooled;
};

static int by_start(const void *left, const void *right) {
    const struct pgo_window *a = left, *b = right;
    return PGO_COMPARE(a->start, b->start);
}

static void add_step(struct pgo_history *history, struct process *process, uint64_t time,
                     claim_vector claims) {
    PGO_VECTOR(struct pgo_window) windows = {0};
    PGO_RESERVE_IN(&history->arena, windows, claims.len);
    PGO_FOREACH (claim, claims)
        PGO_PUSH_IN(&history->arena, windows, claim->window);
    PGO_SORT(windows, by_start);
    PGO_PUSH_IN(&history->arena, process->steps, (struct step){time, {windows.at, windows.len}});
    process->claims = claims;
}

/* Shares the view instead of copying it. */
static void inherit(struct pgo_history *history, struct process *process, uint64_t time,
                    const struct process *parent) {
    struct pgo_view view =
        parent->steps.len ? parent->steps.at[parent->steps.len - 1].view : (struct pgo_view){0};
    if (view.len || process->claims.len)
        PGO_PUSH_IN(&history->arena, process->steps, (struct step){time, view});
    process->claims = parent->claims;
}

static uint64_t end_of(struct pgo_window window) {
    return pgo_saturating_add(window.start, window.size);
}

/* A new mapping replaces what it covers. In the pool, another process's mapping of another file
 * says nothing about ours. */
static void apply_mapping(struct pgo_history *history, struct process *process,
                          const struct pgo_change *change, uint64_t size_in_binary, uint32_t owner) {
    uint64_t start = change->window.start, end = end_of(change->window);
    struct claim kept[MAX_WINDOWS + 2];
    uint32_t count = 0;
    bool changed = size_in_binary > 0, is_pool = process == &history->pooled;
    /* A process that maps the binary itself has no use for what it was guessed to inherit. */
    bool drops_guesses = size_in_binary && !is_pool && history->pooled.steps.len;
    PGO_FOREACH (claim, process->claims) {
        struct pgo_window old = claim->window;
        bool is_foreign = claim->pid != change->pid;
        if (end <= old.start || end_of(old) <= start || (is_pool && is_foreign && !size_in_binary)) {
            if (!(is_foreign && drops_guesses))
                kept[count++] = *claim;
            continue;
        }
        changed = true;
        if (old.start < start)
            kept[count++] =
                (struct claim){{old.start, start - old.start, old.file_offset, old.owner}, claim->pid};
        if (end < end_of(old))
            kept[count++] = (struct claim){
                {end, end_of(old) - end, old.file_offset + end - old.start, old.owner}, claim->pid};
    }
    if (!changed)
        return;
    if (size_in_binary)
        kept[count++] =
            (struct claim){{start, size_in_binary, change->window.file_offset, owner}, change->pid};
    claim_vector claims = {.len = MIN(count, (uint32_t)MAX_WINDOWS)};
    claims.at = pgo_arena_copy(&history->arena, kept + count - claims.len, claims.len * sizeof *kept);
    add_step(history, process, change->time, claims);
}

static const struct process *find_process(const struct pgo_history *history, uint32_t pid) {
    return g_hash_table_lookup(history->processes, GUINT_TO_POINTER(pid)) ?: &history->pooled;
}

static struct process *process_of(struct pgo_history *history, const struct pgo_change *change) {
    struct process *process = g_hash_table_lookup(history->processes, GUINT_TO_POINTER(change->pid));
    if (!process) {
        process = PGO_ARENA_NEW(&history->arena, struct process);
        g_hash_table_insert(history->processes, GUINT_TO_POINTER(change->pid), process);
        /* It may have been forked, unrecorded, from any other. */
        inherit(history, process, 0, &history->pooled);
    }
    return process;
}

static uint64_t size_in_binary(const struct pgo_change *change, const uint32_t *owners,
                               uint64_t offset_limit) {
    struct pgo_window window = change->window;
    if (change->file == PGO_NOT_CODE || owners[change->file] == PGO_NO_OWNER ||
        window.file_offset >= offset_limit)
        return 0;
    return MIN(end_of(window) - window.start, offset_limit - window.file_offset);
}

static struct pgo_history *create_empty(void) {
    struct pgo_history *history = g_new0(struct pgo_history, 1);
    history->processes = g_hash_table_new(NULL, NULL);
    return history;
}

struct pgo_history *pgo_history_create(const struct pgo_recording *recording, const uint32_t *owners,
                                       uint64_t offset_limit) {
    struct pgo_history *history = create_empty();
    PGO_FOREACH (change, recording->changes) {
        struct process *process = process_of(history, change);
        if (change->kind == PGO_CHANGE_FORK) {
            inherit(history, process, change->time, find_process(history, change->parent));
        } else if (change->kind == PGO_CHANGE_EXEC) {
            inherit(history, process, change->time, &(struct process){0});
        } else if (change->window.size) {
            uint64_t size = size_in_binary(change, owners, offset_limit);
            apply_mapping(history, process, change, size, size ? owners[change->file] : PGO_NO_OWNER);
            if (!recording->pids_are_exact)
                apply_mapping(history, &history->pooled, change, size,
                              size ? owners[change->file] : PGO_NO_OWNER);
        }
    }
    return history;
}

struct pgo_history *pgo_history_create_fixed(struct pgo_view view) {
    struct pgo_history *history = create_empty();
    claim_vector claims = {0};
    PGO_FOREACH (window, view)
        PGO_PUSH_IN(&history->arena, claims, (struct claim){*window, PGO_ANY_PID});
    add_step(history, &history->pooled, 0, claims);
    return history;
}

void pgo_history_destroy(struct pgo_history *history) {
    if (!history)
        return;
    g_hash_table_unref(history->processes);
    pgo_arena_deinit(&history->arena);
    g_free(history);
}

struct pgo_epoch pgo_history_find(const struct pgo_history *history, uint32_t pid, uint64_t time) {
    const struct process *process = find_process(history, pid);
    uint32_t next = PGO_PARTITION_POINT(step, process->steps, step->since <= time);
    struct step current = next ? process->steps.at[next - 1] : (struct step){0};
    uint64_t until = next < process->steps.len ? process->steps.at[next].since : UINT64_MAX;
    return (struct pgo_epoch){pid, current.since, until, current.view};
}
