#include "format/digest.h"

#include "format/codec.h"
#include "profile/algebra.h"

struct stream {
    struct pgo_digest *digest;
    struct pgo_summarizer *summarizer;
    pgo_conflicts *conflicts; /* one list for each worker */
};

static void measure(void *context, size_t index, struct pgo_samples *samples, struct pgo_arena *scratch,
                    unsigned worker) {
    const struct stream *stream = context;
    struct pgo_digest *digest = stream->digest;
    if (digest->profile->traits.probes)
        pgo_samples_settle(scratch, samples, &stream->conflicts[worker]);
    pgo_summarizer_add(stream->summarizer, worker, samples);
    digest->bodies[index] = pgo_samples_body(samples);
    digest->profile->functions.at[index]->samples.total = samples->total;
    digest->profile->functions.at[index]->samples.head = samples->head;
}

/* The profile has a blank function for each entry. */
static struct pgo_error *digest_stream(struct pgo_digest *digest, const struct pgo_reader *reader,
                                       const struct pgo_parallel *parallel) {
    struct pgo_profile *profile = digest->profile;
    profile->traits = reader->contents.traits;
    digest->bodies = g_new(struct pgo_body, profile->functions.len);
    unsigned workers = pgo_parallel_workers(parallel);
    PGO_OWNED(pgo_summarizer) *summarizer = pgo_summarizer_create(workers);
    g_autofree pgo_conflicts *conflicts = g_new0(pgo_conflicts, workers);
    g_autofree struct pgo_arena *scratches = g_new0(struct pgo_arena, workers);
    struct pgo_error *error =
        pgo_reader_visit(reader, parallel, scratches, measure, &(struct stream){digest, summarizer, conflicts});
    for (unsigned i = 0; i < workers; i++) {
        pgo_arena_deinit(&scratches[i]);
        pgo_profile_take_conflicts(profile, &conflicts[i]);
    }
    PGO_TRY(error);
    digest->summary = pgo_summarizer_summary(summarizer);
    return pgo_reader_read_symbols(reader, &profile->symbols);
}

struct pgo_error *pgo_digest_init(struct pgo_digest *digest, const struct pgo_reader *reader,
                                  const struct pgo_parallel *parallel) {
    if (!reader->contents.traits.contexts) {
        digest->profile = pgo_profile_create(reader->names);
        PGO_FOREACH (entry, reader->contents.entries)
            pgo_profile_function(digest->profile, entry->context, entry->name);
        if (digest->profile->functions.len == reader->contents.entries.len)
            return digest_stream(digest, reader, parallel);
        g_clear_pointer(&digest->profile, pgo_profile_destroy);
    }

    /* A function's contexts or repeats have to be summed before its counts are known. */
    PGO_TRY(pgo_reader_read_all(reader, parallel, &digest->profile));
    digest->bodies = pgo_functions_bodies(digest->profile->functions, parallel);
    digest->summary = pgo_profile_summary(digest->profile, parallel);
    return NULL;
}

void pgo_digest_deinit(struct pgo_digest *digest) {
    pgo_profile_destroy(digest->profile);
    g_free(digest->bodies);
}
