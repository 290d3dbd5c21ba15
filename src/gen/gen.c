#include "gen/gen.h"

#include "gen/count.h"
#include "gen/products.h"
#include "gen/vetting.h"

#include <sys/stat.h>

void pgo_gen_deinit(struct pgo_gen *gen) {
    PGO_FOREACH (subject, gen->subjects)
        pgo_subject_deinit(subject);
    PGO_FREE(gen->subjects);
    pgo_finder_destroy(gen->finder);
    PGO_FOREACH (product, gen->products)
        g_free(product->path);
    PGO_FREE(gen->products);
    PGO_FOREACH (note, gen->notes)
        g_free(*note);
    PGO_FREE(gen->notes);
}

static bool is_same_binary(const struct pgo_subject *a, const struct pgo_subject *b) {
    if (!a->binary || !b->binary)
        return false;
    const struct pgo_elf *x = &a->binary->elf, *y = &b->binary->elf;
    return pgo_build_id_is_known(&x->build_id) ? pgo_build_id_equal(&x->build_id, &y->build_id)
                                               : pgo_same_file(x->file.path, y->file.path);
}

static struct pgo_error *open_named(struct pgo_gen *gen) {
    for (const char *const *path = gen->options->binaries; path && *path; path++) {
        PGO_PUSH(gen->subjects, (struct pgo_subject){g_strdup(*path), .is_named = true});
        struct pgo_subject *subject = &gen->subjects.at[gen->subjects.len - 1];
        PGO_TRY(pgo_subject_open(subject, gen->options, gen->finder, gen->names));
        subject->build_id = subject->binary->elf.build_id;
        for (const struct pgo_subject *earlier = gen->subjects.at; earlier < subject; earlier++)
            if (is_same_binary(earlier, subject))
                return pgo_error_advise(pgo_error_create("%s: the same binary as %s", *path, earlier->path),
                                        "name each binary once");
    }
    return NULL;
}

/* Both halves begin with work for only one thread, so they run side by side. */
static struct pgo_error *read_half(void *context, size_t half, G_GNUC_UNUSED unsigned worker) {
    struct pgo_gen *gen = context;
    if (half == 0)
        return pgo_count_inputs(gen);
    PGO_FOREACH (subject, gen->subjects)
        PGO_TRY(pgo_binary_find_functions(subject->binary, &gen->options->parallel));
    return NULL;
}

/* Plain samples measure time, which does not mix with counts of branches. */
static void drop_hits(struct pgo_gen *gen, struct pgo_subject *subject) {
    PGO_FOREACH (hit, subject->counts.hits) {
        pgo_tally_drop(&gen->tally, hit->count, PGO_SAMPLE_NO_BRANCHES);
        subject->samples -= MIN(hit->count, subject->samples);
    }
    PGO_FREE(subject->counts.hits);
}

static struct pgo_error *verify(struct pgo_gen *gen, struct pgo_subject *subject) {
    if (!subject->binary)
        PGO_TRY(pgo_subject_open(subject, gen->options, gen->finder, gen->names));
    struct pgo_error *error =
        subject->is_unverified ? pgo_vet_counts(&subject->binary->elf, &subject->counts) : NULL;
    if (error) { /* They were unwound through the wrong code. */
        subject->lost_chains |= pgo_counts_have_contexts(&subject->counts);
        pgo_contexts_deinit(&subject->counts.contexts);
    } else {
        subject->build_id = subject->binary->elf.build_id;
    }
    return error;
}

/* One binary may have been recorded under several paths, or with and without its build id. */
static void join_twin(pgo_subjects subjects, struct pgo_subject *subject) {
    for (struct pgo_subject *twin = subjects.at; twin < subject; twin++) {
        if (!twin->trouble && !pgo_counts_are_empty(&twin->counts) && is_same_binary(twin, subject)) {
            if (strcmp(subject->path, twin->path) < 0) {
                struct pgo_subject lower = *subject;
                *subject = *twin;
                *twin = lower;
            }
            pgo_accumulate(&twin->samples, subject->samples);
            pgo_counts_absorb(&twin->counts, &subject->counts);
            pgo_counts_normalize(&twin->counts);
            return;
        }
    }
}

static bool keep_if_counted(struct pgo_subject *subject) {
    if (!pgo_counts_are_empty(&subject->counts))
        return true;
    pgo_subject_deinit(subject);
    return false;
}

static int most_samples_first(const void *left, const void *right) {
    const struct pgo_subject *a = left, *b = right;
    return PGO_COMPARE(b->samples, a->samples) ?: strcmp(a->path, b->path) ?:
           memcmp(&a->build_id, &b->build_id, sizeof a->build_id);
}

static struct pgo_error *settle_subjects(struct pgo_gen *gen) {
    bool any_traces = false;
    PGO_FOREACH (subject, gen->subjects)
        any_traces |= subject->counts.traces.len > 0;
    PGO_FOREACH (subject, gen->subjects) {
        if (pgo_gen_family(gen->options) != PGO_FAMILY_COUNTS &&
            (subject->is_named ? subject->counts.traces.len : any_traces))
            drop_hits(gen, subject);
        if (subject->trouble || pgo_counts_are_empty(&subject->counts))
            continue;
        PGO_TRY(pgo_subject_leave_out(subject, verify(gen, subject)));
        if (!subject->trouble)
            join_twin(gen->subjects, subject);
    }
    PGO_FILTER(subject, gen->subjects, keep_if_counted(subject));
    PGO_SORT(gen->subjects, most_samples_first);
    return NULL;
}

/* Only counts are made of a binary that is not at hand; any other output leaves it out, and says so. */
static void note_lost_chains(struct pgo_gen *gen) {
    bool makes_counts = pgo_gen_family(gen->options) == PGO_FAMILY_COUNTS;
    PGO_FOREACH (subject, gen->subjects)
        if (subject->lost_chains && pgo_subject_standing(subject) != PGO_STANDING_RUNTIME &&
            (makes_counts || pgo_subject_wants_contexts(subject, gen->options)))
            PGO_PUSH(gen->notes,
                     g_strdup_printf("%s: its call chains were left out, as the recorded build is "
                                     "not there; name that with -b, or its folder with --debug-dir",
                                     subject->path));
}

/* That may be meant as a weight, or come of two patterns that overlap. */
static void note_repeated_inputs(struct pgo_gen *gen) {
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (const char *const *path = gen->options->recordings; *path; path++) {
        struct stat status;
        if (stat(*path, &status) == 0 &&
            !g_hash_table_add(seen,
                              g_strdup_printf("%ju %ju", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino)))
            PGO_PUSH(gen->notes, g_strdup_printf("%s: named before, and counted again", *path));
    }
}

struct pgo_error *pgo_gen_run(struct pgo_gen *gen) {
    const struct pgo_gen_options *options = gen->options;
    PGO_TRY(pgo_finder_create(options->debug_folders, &gen->finder));
    PGO_TRY(open_named(gen));
    bool reads_functions_early = options->binaries && pgo_gen_family(options) == PGO_FAMILY_SAMPLES;
    PGO_TRY(pgo_parallel_for(&options->parallel, NULL, 1 + reads_functions_early, read_half, gen));
    PGO_TRY(settle_subjects(gen));
    note_lost_chains(gen);
    note_repeated_inputs(gen);
    return pgo_write_products(gen);
}
