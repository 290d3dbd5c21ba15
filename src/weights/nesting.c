#include "profile/algebra.h"
#include "weights/annotation.h"

static void drop_stale_lines(struct pgo_annotation *job, struct pgo_samples *samples) {
    PGO_FOREACH (line, samples->lines)
        pgo_accumulate(&job->report->lost_samples, line->count);
    PGO_FOREACH (inlinee, samples->inlinees)
        drop_stale_lines(job, *inlinee);
    *samples = (struct pgo_samples){.name = samples->name, .call_site = samples->call_site};
}

static void fold_discriminators(struct pgo_samples *samples) {
    samples->call_site.discriminator &= PGO_IR_DISCRIMINATOR_BITS;
    PGO_FOREACH (line, samples->lines)
        line->location.discriminator &= PGO_IR_DISCRIMINATOR_BITS;
    PGO_FOREACH (target, samples->targets)
        target->location.discriminator &= PGO_IR_DISCRIMINATOR_BITS;
}

/* What is left is all of one version, and needs no checksums to tell so. */
static void fit(struct pgo_annotation *job, struct pgo_samples *samples) {
    const struct pgo_ir_function *function = g_hash_table_lookup(job->functions, samples->name);
    if (samples->checksum && function && function->checksum && function->checksum != samples->checksum)
        drop_stale_lines(job, samples);
    samples->checksum = 0;
    if (job->traits.flow_sensitive)
        fold_discriminators(samples);
    PGO_FOREACH (inlinee, samples->inlinees)
        fit(job, *inlinee);
}

/* Unlike pgo_profile_nest(), this keeps the entry counts and the calls that contexts know. Callers in other
 * modules cannot inline the function, so the context begins after the last of them. */
static void hang_context(struct pgo_annotation *job, struct pgo_function *function) {
    struct pgo_context context = function->context;
    uint32_t first = context.len;
    while (first && context.len - first < PGO_MAX_INLINE_DEPTH / 2 &&
           pgo_annotation_definition(job, context.at[first - 1].caller))
        first--;
    const struct pgo_name *leaf = function->samples.name;
    struct pgo_samples *node =
        pgo_profile_samples(job->profile, first < context.len ? context.at[first].caller : leaf);
    for (uint32_t i = first; i < context.len; i++) {
        struct pgo_location site = context.at[i].call_site;
        site.discriminator &= job->traits.flow_sensitive ? PGO_IR_DISCRIMINATOR_BITS : UINT32_MAX;
        node = pgo_samples_inlinee(&job->profile->arena, node, site,
                                   i + 1 < context.len ? context.at[i + 1].caller : leaf);
    }
    pgo_samples_add(&job->profile->arena, node, &function->samples, 1);
}

void pgo_annotation_nest(struct pgo_annotation *job) {
    PGO_FOREACH (function, job->profile->functions) {
        fit(job, &(*function)->samples);
        if (job->traits.flow_sensitive)
            pgo_samples_normalize(&job->profile->arena, &(*function)->samples);
    }
    if (!job->traits.contexts)
        return;
    pgo_functions contexts = pgo_profile_take_functions(job->profile);
    PGO_FOREACH (function, contexts)
        hang_context(job, *function);
    PGO_FREE(contexts);
}
