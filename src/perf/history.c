#include "perf/history.h"

#include "base/saturate.h"

enum {
    /* A view is copied at each change, which for a program with hundreds of libraries adds up. So one that is
     * larger than this grows in place, where no other code ever lay. */
    SMALL_VIEW = 32,
    /* Past this, the view that pools all processes gives up an old window of a binary for each new one. */
    LARGE_POOL = 256,
    /* How many windows may be copied, in all and for each change. Moving one aside costs far less. */
    COPIES = 1 << 24,
    COPIES_PER_CHANGE = 64,
    MOVES_PER_COPY = 16,
};

typedef PGO_VECTOR(struct pgo_window) window_vector;

struct step {
    uint64_t since;
    struct pgo_view view;
};

struct process {
    PGO_VECTOR(struct step) steps; /* in order of time */
    window_vector windows;         /* those of the last step */
    bool may_grow;                 /* no other step shares them */
};

struct pgo_history {
    struct pgo_arena arena;
    GHashTable *processes;
    /* For samples whose process is not known: the kernel and, unless the recording's pids are exact, the
     * mappings of all processes as one. */
    struct process pooled;
};

struct span {
    uint64_t start, end;
};

struct builder {
    struct pgo_history *history;
    const struct pgo_recording *recording;
    const uint32_t *owners;
    uint64_t offset_limit;
    struct process kernel;
    uint64_t copies;
    PGO_VECTOR(struct span) other_code; /* by start; each reaches as far as any before it */
};

static uint64_t end_of(struct pgo_window window) {
    return pgo_saturating_add(window.start, window.size);
}

static int by_start(const void *left, const void *right) {
    const struct pgo_window *a = left, *b = right;
    return PGO_COMPARE(a->start, b->start);
}

static int by_span_start(const void *left, const void *right) {
    const struct span *a = left, *b = right;
    return PGO_COMPARE(a->start, b->start);
}

static void add_step(struct pgo_history *history, struct process *process, uint64_t time,
                     window_vector windows) {
    PGO_PUSH_IN(&history->arena, process->steps, (struct step){time, {windows.at, windows.len}});
    process->windows = windows;
}

/* Shares the view instead of copying it. */
static void inherit(struct pgo_history *history, struct process *process, uint64_t time,
                    struct process *parent) {
    if (parent->windows.len || process->windows.len)
        add_step(history, process, time, parent->windows);
    process->may_grow = parent->may_grow = false;
}

/* The part of a mapping that shows a binary; of size 0 if there is none. */
static struct pgo_window window_of(const struct builder *builder, const struct pgo_change *change) {
    struct pgo_window window = change->window;
    if (change->file == PGO_NOT_CODE || builder->owners[change->file] == PGO_NO_OWNER ||
        window.file_offset >= builder->offset_limit)
        return (struct pgo_window){0};
    window.size = MIN(end_of(window) - window.start, builder->offset_limit - window.file_offset);
    window.owner = builder->owners[change->file];
    window.change = change - builder->recording->changes.at;
    return window;
}

static void list_other_code(struct builder *builder) {
    PGO_FOREACH (change, builder->recording->changes)
        if (change->kind == PGO_CHANGE_MAP && change->file != PGO_NOT_CODE &&
            !window_of(builder, change).size)
            PGO_PUSH(builder->other_code, (struct span){change->window.start, end_of(change->window)});
    PGO_SORT(builder->other_code, by_span_start);
    for (uint32_t i = 1; i < builder->other_code.len; i++)
        builder->other_code.at[i].end = MAX(builder->other_code.at[i].end, builder->other_code.at[i - 1].end);
}

static bool meets_other_code(const struct builder *builder, struct pgo_window window) {
    const struct span *last = PGO_FIND_LAST(span, builder->other_code, span->start < end_of(window));
    return last && last->end > window.start;
}

static bool is_foreign(const struct builder *builder, const struct pgo_window *window, uint32_t pid) {
    return builder->recording->changes.at[window->change].pid != pid;
}

/* Where forks are not known, a process that maps a binary itself has no use for the copies of it that it was
 * guessed to inherit. The pool keeps them while it is small. Returns the newest change to give up, or -1. */
static int64_t last_stale_guess(const struct builder *builder, const struct process *process,
                                struct pgo_window added, uint32_t pid) {
    bool is_pool = process == &builder->history->pooled;
    if (builder->recording->pids_are_exact || !added.size || (is_pool && process->windows.len < LARGE_POOL))
        return -1;
    int64_t oldest = -1, newest = -1;
    PGO_FOREACH (window, process->windows) {
        if (window->owner == added.owner && is_foreign(builder, window, pid)) {
            oldest = oldest < 0 ? window->change : MIN(oldest, window->change);
            newest = MAX(newest, window->change);
        }
    }
    return is_pool ? oldest : newest;
}

/* A new mapping replaces what it covers. In the pool, another process's mapping of another file says nothing
 * about ours. */
static void apply_mapping(struct builder *builder, struct process *process, const struct pgo_change *change) {
    struct pgo_arena *arena = &builder->history->arena;
    const struct pgo_window added = window_of(builder, change);
    const uint64_t start = change->window.start, end = end_of(change->window);
    const bool spares_foreign = process == &builder->history->pooled && !added.size;
    const int64_t stale = last_stale_guess(builder, process, added, change->pid);

    uint32_t place = PGO_PARTITION_POINT(window, process->windows, end_of(*window) <= start);
    bool covers = false;
    for (uint32_t i = place; i < process->windows.len && process->windows.at[i].start < end; i++)
        covers |= !spares_foreign || !is_foreign(builder, &process->windows.at[i], change->pid);
    if (!covers && !added.size)
        return;
    if (!covers && stale < 0 && process->may_grow && process->windows.len > SMALL_VIEW &&
        !meets_other_code(builder, added)) {
        builder->copies += process->windows.len / MOVES_PER_COPY;
        PGO_INSERT_IN(arena, process->windows, place, added);
        process->steps.at[process->steps.len - 1].view =
            (struct pgo_view){process->windows.at, process->windows.len};
        return;
    }

    builder->copies += process->windows.len;
    PGO_LOCAL(window_vector, kept);
    PGO_FOREACH (window, process->windows) {
        struct pgo_window old = *window;
        bool is_own = !is_foreign(builder, window, change->pid);
        if (old.change <= stale && old.owner == added.owner && !is_own)
            continue;
        if (end <= old.start || end_of(old) <= start || (spares_foreign && !is_own)) {
            PGO_PUSH(kept, old);
            continue;
        }
        if (old.start < start)
            PGO_PUSH(kept, (struct pgo_window){old.start, start - old.start, old.file_offset, old.owner,
                                               old.change});
        if (end < end_of(old))
            PGO_PUSH(kept, (struct pgo_window){end, end_of(old) - end, old.file_offset + end - old.start,
                                               old.owner, old.change});
    }
    if (added.size) {
        place = PGO_PARTITION_POINT(window, kept, window->start < start);
        PGO_INSERT_IN(NULL, kept, place, added);
    }
    add_step(builder->history, process, change->time,
             (window_vector){pgo_arena_copy(arena, kept.at, kept.len * sizeof *kept.at), kept.len, kept.len});
    process->may_grow = true;
}

static struct process *process_of(struct pgo_history *history, uint32_t pid) {
    struct process *process = g_hash_table_lookup(history->processes, GUINT_TO_POINTER(pid));
    if (!process) {
        process = PGO_ARENA_NEW(&history->arena, struct process);
        g_hash_table_insert(history->processes, GUINT_TO_POINTER(pid), process);
        /* It may have been forked, unrecorded, from any other. */
        inherit(history, process, 0, &history->pooled);
    }
    return process;
}

static void apply(struct builder *builder, const struct pgo_change *change) {
    struct pgo_history *history = builder->history;
    struct process *process = process_of(history, change->pid);
    if (change->kind == PGO_CHANGE_FORK) {
        struct process *parent = g_hash_table_lookup(history->processes, GUINT_TO_POINTER(change->parent));
        inherit(history, process, change->time, parent ?: &history->pooled);
    } else if (change->kind == PGO_CHANGE_EXEC) {
        inherit(history, process, change->time, &builder->kernel);
    } else if (change->window.size) {
        apply_mapping(builder, process, change);
        if (!builder->recording->pids_are_exact)
            apply_mapping(builder, &history->pooled, change);
    }
}

static struct pgo_history *create_empty(void) {
    struct pgo_history *history = g_new0(struct pgo_history, 1);
    history->processes = g_hash_table_new(NULL, NULL);
    g_hash_table_insert(history->processes, GUINT_TO_POINTER(PGO_GUEST_PID),
                        PGO_ARENA_NEW(&history->arena, struct process));
    return history;
}

/* Applies the kernel's mappings, or else all other changes. */
static struct pgo_error *apply_all(struct builder *builder, bool of_kernel) {
    const struct pgo_recording *recording = builder->recording;
    PGO_FOREACH (change, recording->changes) {
        if (!of_kernel && change->pid != PGO_KERNEL_PID)
            apply(builder, change);
        else if (of_kernel && change->pid == PGO_KERNEL_PID && change->kind == PGO_CHANGE_MAP &&
                 change->file != PGO_NOT_CODE)
            apply_mapping(builder, &builder->kernel, change);
        if (builder->copies > COPIES + (uint64_t)COPIES_PER_CHANGE * recording->changes.len)
            return pgo_error_advise(
                pgo_error_create("%s: process %d has too many binaries mapped, and changes them too often",
                                 recording->file.path, (int)change->pid),
                "name the ones to profile with -b, or make a shorter recording");
    }
    return NULL;
}

static void builder_deinit(struct builder *builder) {
    pgo_history_destroy(builder->history);
    PGO_FREE(builder->other_code);
}

struct pgo_error *pgo_history_create(const struct pgo_recording *recording, const uint32_t *owners,
                                     uint64_t offset_limit, struct pgo_history **ret) {
    PGO_GUARD(builder_deinit)
    struct builder builder = {
        .history = create_empty(), .recording = recording, .owners = owners, .offset_limit = offset_limit};
    list_other_code(&builder);
    PGO_TRY(apply_all(&builder, true));
    inherit(builder.history, &builder.history->pooled, 0, &builder.kernel);
    PGO_TRY(apply_all(&builder, false));
    *ret = g_steal_pointer(&builder.history);
    return NULL;
}

struct pgo_history *pgo_history_create_fixed(struct pgo_view view) {
    struct pgo_history *history = create_empty();
    window_vector windows = {pgo_arena_copy(&history->arena, view.at, view.len * sizeof *view.at), view.len,
                             view.len};
    PGO_SORT(windows, by_start);
    add_step(history, &history->pooled, 0, windows);
    return history;
}

void pgo_history_destroy(struct pgo_history *history) {
    if (!history)
        return;
    g_hash_table_unref(history->processes);
    pgo_arena_deinit(&history->arena);
    g_free(history);
}

static const struct process *find_process(const struct pgo_history *history, uint32_t pid) {
    return g_hash_table_lookup(history->processes, GUINT_TO_POINTER(pid)) ?: &history->pooled;
}

static bool have_same_steps(const struct process *a, const struct process *b, uint64_t time) {
    uint32_t count = PGO_PARTITION_POINT(step, a->steps, step->since <= time);
    bool are_same = count == PGO_PARTITION_POINT(step, b->steps, step->since <= time);
    for (uint32_t i = 0; are_same && i < count; i++) {
        const struct step *x = &a->steps.at[i], *y = &b->steps.at[i];
        are_same = x->since == y->since && x->view.len == y->view.len;
        for (uint32_t j = 0; are_same && j < x->view.len; j++)
            are_same = memcmp(&x->view.at[j], &y->view.at[j], offsetof(struct pgo_window, change)) == 0;
    }
    return are_same;
}

bool pgo_history_is_unchanged(const struct pgo_history *earlier, const struct pgo_history *later,
                              uint64_t time) {
    GHashTableIter processes;
    g_hash_table_iter_init(&processes, later->processes);
    for (void *pid, *process; g_hash_table_iter_next(&processes, &pid, &process);)
        if (!have_same_steps(find_process(earlier, GPOINTER_TO_UINT(pid)), process, time))
            return false;
    return have_same_steps(&earlier->pooled, &later->pooled, time);
}

struct pgo_epoch pgo_history_find(const struct pgo_history *history, uint32_t pid, uint64_t time) {
    const struct process *process = find_process(history, pid);
    uint32_t next = PGO_PARTITION_POINT(step, process->steps, step->since <= time);
    struct step current = next ? process->steps.at[next - 1] : (struct step){0};
    uint64_t until = next < process->steps.len ? process->steps.at[next].since : UINT64_MAX;
    return (struct pgo_epoch){pid, current.since, until, current.view};
}
