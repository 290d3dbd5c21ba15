#include "perf/history.h"

enum { PIDS = 4, ADDRESSES = 48, CHANGES = 60, SEEDS = 200, OFFSET_LIMIT = 100, UNMAPPED = -1 };

/* For each address, the offset in the binary. */
struct space {
    int offsets[ADDRESSES];
};

static struct pgo_history *history_of(const struct pgo_recording *recording, const uint32_t *owners) {
    struct pgo_history *history = NULL;
    g_assert_null(pgo_history_create(recording, owners, OFFSET_LIMIT, &history));
    return history;
}

static struct pgo_change random_change(GRand *random, uint32_t time) {
    struct pgo_change change = {.kind = PGO_CHANGE_MAP, .pid = g_rand_int(random) % PIDS, .time = time};
    unsigned kind = g_rand_int(random) % 10;
    if (kind < 2)
        change.kind = kind ? PGO_CHANGE_FORK : PGO_CHANGE_EXEC;
    change.parent = (change.pid + 1 + g_rand_int(random) % (PIDS - 1)) % PIDS;
    change.file = (uint32_t[]){0, 0, 1, PGO_NOT_CODE}[g_rand_int(random) % 4];
    change.window.start = g_rand_int(random) % ADDRESSES;
    change.window.size = g_rand_int(random) % (ADDRESSES - change.window.start + 1);
    change.window.file_offset = g_rand_int(random) % (OFFSET_LIMIT + 10);
    return change;
}

static void apply(struct space *spaces, const struct pgo_change *change) {
    struct space *space = &spaces[change->pid];
    if (change->kind == PGO_CHANGE_FORK) {
        *space = spaces[change->parent];
    } else if (change->kind == PGO_CHANGE_EXEC) {
        memset(space, UNMAPPED, sizeof *space);
    } else {
        for (uint64_t i = 0; i < change->window.size; i++) {
            uint64_t offset = change->window.file_offset + i;
            space->offsets[change->window.start + i] =
                change->file == 0 && offset < OFFSET_LIMIT ? (int)offset : UNMAPPED;
        }
    }
}

static void check_view(struct pgo_view view, const struct space *expected) {
    struct space actual;
    memset(&actual, UNMAPPED, sizeof actual);
    uint64_t end = 0;
    PGO_FOREACH (window, view) {
        g_assert_cmpuint(window->start, >=, end);
        end = window->start + window->size;
        for (uint64_t i = 0; i < window->size; i++)
            actual.offsets[window->start + i] = (int)(window->file_offset + i);
    }
    g_assert_cmpmem(&actual, sizeof actual, expected, sizeof *expected);
}

static void test_views_match_a_replay(void) {
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        struct pgo_recording recording = {.pids_are_exact = true};
        for (uint32_t time = 0; time < CHANGES; time++)
            PGO_PUSH(recording.changes, random_change(random, time));
        struct pgo_history *history = history_of(&recording, (uint32_t[]){0, PGO_NO_OWNER});

        struct space spaces[PIDS];
        memset(spaces, UNMAPPED, sizeof spaces);
        struct pgo_epoch epochs[PIDS] = {0};
        PGO_FOREACH (change, recording.changes) {
            apply(spaces, change);
            for (uint32_t pid = 0; pid < PIDS; pid++) {
                pgo_history_seek(history, &(struct pgo_sample){.pid = pid, .time = change->time},
                                 &epochs[pid]);
                check_view(epochs[pid].view, &spaces[pid]);
            }
        }
        pgo_history_destroy(history);
        PGO_FREE(recording.changes);
    }
}

static void test_guesses_end_with_an_own_mapping(void) {
    struct pgo_change changes[] = {
        {PGO_CHANGE_MAP, .pid = 1, .time = 1, .file = 0, .window = {.start = 10, .size = 5}},
        {PGO_CHANGE_MAP, .pid = 2, .time = 2, .file = 1, .window = {.start = 20, .size = 5}},
        {PGO_CHANGE_MAP, .pid = 2, .time = 3, .file = 0, .window = {.start = 30, .size = 5}},
    };
    struct pgo_recording recording = {.changes = {.at = changes, .len = G_N_ELEMENTS(changes)}};
    struct pgo_history *history = history_of(&recording, (uint32_t[]){0, PGO_NO_OWNER});
    struct pgo_view guessed = pgo_history_find(history, 2, 2).view,
                    own = pgo_history_find(history, 2, 3).view;
    g_assert_true(guessed.len == 1 && guessed.at[0].start == 10);
    g_assert_true(own.len == 1 && own.at[0].start == 30);
    g_assert_cmpuint(pgo_history_find(history, PGO_ANY_PID, 3).view.len, ==, 2);
    pgo_history_destroy(history);
}

enum { LIBRARIES = 400, LIBRARY_SIZE = 10, LIBRARY_FILES = 20 };

/* The latest mapping over `address` at `time`, or NULL. */
static const struct pgo_change *mapping_at(const struct pgo_recording *recording, uint64_t address,
                                           uint64_t time) {
    const struct pgo_change *found = NULL;
    PGO_FOREACH (change, recording->changes)
        if (change->time <= time && address - change->window.start < change->window.size)
            found = change;
    return found;
}

/* Large views grow in place, which must never show at an address where something else was mapped. */
static void test_large_views_keep_mapped_addresses(void) {
    uint32_t owners[LIBRARY_FILES];
    for (uint32_t file = 0; file < LIBRARY_FILES; file++)
        owners[file] = file ? file : PGO_NO_OWNER;
    for (unsigned seed = 0; seed < 4; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        struct pgo_recording recording = {.pids_are_exact = true};
        for (uint32_t time = 0; time < LIBRARIES; time++)
            PGO_PUSH(recording.changes,
                     (struct pgo_change){PGO_CHANGE_MAP, .time = time,
                                         .file = g_rand_int(random) % LIBRARY_FILES,
                                         .window = {g_rand_int(random) % 10000, .size = LIBRARY_SIZE}});
        struct pgo_history *history = history_of(&recording, owners);
        bool has_grown = false;
        for (unsigned probe = 0; probe < 20000; probe++) {
            uint64_t time = g_rand_int(random) % LIBRARIES;
            uint64_t address =
                recording.changes.at[g_rand_int(random) % LIBRARIES].window.start + probe % LIBRARY_SIZE;
            const struct pgo_change *expected = mapping_at(&recording, address, time);
            struct pgo_view view = pgo_history_find(history, 0, time).view;
            uint32_t owner = PGO_NO_OWNER;
            PGO_FOREACH (window, view)
                owner = address - window->start < window->size ? window->owner : owner;
            if (expected)
                g_assert_cmpuint(owner, ==, owners[expected->file]);
            has_grown |= !expected && owner != PGO_NO_OWNER;
        }
        g_assert_true(has_grown);
        pgo_history_destroy(history);
        PGO_FREE(recording.changes);
    }
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/history/replay", test_views_match_a_replay);
    g_test_add_func("/history/guesses", test_guesses_end_with_an_own_mapping);
    g_test_add_func("/history/large", test_large_views_keep_mapped_addresses);
    return g_test_run();
}
