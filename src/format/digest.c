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

struct pgo_error *pgo_digest_init(struct pgo_digest *digest, const struct pgo_reader *reader,
                                  const struct pgo_parallel *parallel) {
    digest->bodies = g_new(struct pgo_body, reader->contents.entries.len);
    PGO_OWNED(pgo_summarizer) *summarizer = pgo_summarizer_create(
        reader->names, reader->contents.traits.contexts, pgo_parallel_workers(parallel));
    PGO_TRY(pgo_reader_load(reader, parallel, measure, &(struct stream){digest->bodies, summarizer},
                            &digest->profile));
    digest->summary = pgo_summarizer_summary(summarizer);
    return NULL;
}

void pgo_digest_deinit(struct pgo_digest *digest) {
    pgo_profile_destroy(digest->profile);
    g_free(digest->bodies);
}
