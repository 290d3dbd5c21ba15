#include "format/digest.h"

#include "format/codec.h"

struct stream {
    struct pgo_body *bodies;
    struct pgo_summarizer *summarizer;
};

static void measure(void *context, size_t index, const struct pgo_samples *samples, unsigned worker) {
    const struct stream *stream = context;
    pgo_summarizer_add(stream->summarizer, worker, samples);
    stream->bodies[index] = pgo_samples_body(samples);
}

static void conclude(struct pgo_digest *digest, struct pgo_summarizer *summarizer, pgo_percentiles cutoffs) {
    digest->summary = pgo_summarizer_summary(summarizer);
    for (size_t i = 0; cutoffs.len == 0 && i < PGO_CUTOFF_COUNT; i++)
        PGO_PUSH(digest->percentiles, digest->summary.percentiles[i]);
    for (uint32_t i = 0; i < cutoffs.len; i++) {
        PGO_PUSH(digest->percentiles, cutoffs.at[i]);
        pgo_summarizer_find(summarizer, &digest->percentiles.at[i]);
    }
}

void pgo_digest_measure(struct pgo_digest *digest, pgo_percentiles cutoffs) {
    const struct pgo_profile *profile = digest->profile;
    digest->bodies = g_new(struct pgo_body, profile->functions.len);
    PGO_OWNED(pgo_summarizer) *summarizer =
        pgo_summarizer_create(profile->names, profile->traits.contexts, 1);
    for (uint32_t i = 0; i < profile->functions.len; i++)
        measure(&(struct stream){digest->bodies, summarizer}, i, &profile->functions.at[i]->samples, 0);
    conclude(digest, summarizer, cutoffs);
}

struct pgo_error *pgo_digest_init(struct pgo_digest *digest, const struct pgo_reader *reader,
                                  pgo_percentiles cutoffs, const struct pgo_parallel *parallel) {
    digest->bodies = g_new(struct pgo_body, reader->contents.entries.len);
    PGO_OWNED(pgo_summarizer) *summarizer = pgo_summarizer_create(
        reader->names, reader->contents.traits.contexts, pgo_parallel_workers(parallel));
    PGO_TRY(pgo_reader_load(reader, parallel, measure, &(struct stream){digest->bodies, summarizer},
                            &digest->profile));
    conclude(digest, summarizer, cutoffs);
    return NULL;
}

void pgo_digest_deinit(struct pgo_digest *digest) {
    pgo_profile_destroy(digest->profile);
    g_free(digest->bodies);
    PGO_FREE(digest->percentiles);
}
