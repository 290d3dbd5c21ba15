#include "gen/symbolize.h"

#include "gen/attribute.h"
#include "gen/attribute_contexts.h"
#include "gen/crossings.h"
#include "gen/gcc.h"
#include "gen/preinliner.h"
#include "profile/algebra.h"
#include "profile/layout.h"

/* Leaves room for the callee of a line profile's deepest call. */
enum { MAX_CALLERS = PGO_MAX_INLINE_DEPTH - 2 };

static bool has_samples(const struct pgo_profile *profile) {
    PGO_FOREACH (function, profile->functions)
        if ((*function)->samples.total)
            return true;
    return false;
}

static struct pgo_error *explain_empty_profile(const struct pgo_binary *binary, const uint64_t *ranges) {
    const char *path = binary->elf.file.path;
    if (ranges[PGO_RANGE_USED] && binary->has_probes)
        return pgo_error_advise(
            pgo_error_create("%s: no usable sample: the sampled code has no pseudo-probes", path),
            "build all of it with -fpseudo-probe-for-profiling, or use --ignore-probes");
    if (ranges[PGO_RANGE_NO_DEBUG_INFO] > ranges[PGO_RANGE_IMPOSSIBLE])
        return pgo_error_advise(
            pgo_error_create("%s: no usable sample: the sampled code has no debug information", path),
            "build all of it with -g");
    return pgo_error_advise(
        pgo_error_create("%s: no usable sample: no two branches in a row lead through any of its functions",
                         path),
        "record for longer, and name the very build that was recorded");
}

/* Clang's -gline-tables-only alone leaves out the line that a profile counts from, and the linkage names. */
static struct pgo_error *check_declarations(const struct pgo_code *code) {
    bool any_scope = false;
    for (uint32_t i = 0; i < code->binary->extents.len && !code->binary->has_probes; i++) {
        PGO_FOREACH (instruction, code->listings[i].instructions) {
            if (instruction->scope && instruction->scope->first_line)
                return NULL;
            any_scope |= instruction->scope != NULL;
        }
    }
    if (!any_scope)
        return NULL;
    return pgo_error_advise(
        pgo_error_create("%s: its debug information does not say where the sampled functions are declared",
                         code->binary->elf.file.path),
        "build with -g, or add -fdebug-info-for-profiling to -gline-tables-only");
}

static uint64_t count_unreadable_probes(const struct pgo_code *code) {
    uint64_t count = 0;
    for (uint32_t i = 0; i < code->binary->extents.len; i++)
        count += code->listings[i].unreadable_probes;
    return count;
}

struct trimming {
    uint64_t threshold;
    struct pgo_tally *trimmed;
};

/* A context that is to be inlined stays. */
static bool is_kept(struct pgo_function *function, void *context) {
    const struct trimming *trimming = context;
    if (function->context.len || function->samples.total >= trimming->threshold)
        return true;
    pgo_tally_add(trimming->trimmed, function->samples.total);
    return false;
}

static struct pgo_error *symbolize_plainly(const struct pgo_subject *subject,
                                           const struct pgo_gen_options *options, struct pgo_profile *profile,
                                           struct pgo_symbolized *ret) {
    PGO_GUARD(pgo_execution_deinit) struct pgo_execution execution = {0};
    PGO_TRY(pgo_execution_init(&execution, subject->binary, &subject->counts, PGO_DETAIL_KEYS,
                               &options->parallel, &ret->tally));
    PGO_TRY(check_declarations(execution.code));
    ret->unreadable_probes = count_unreadable_probes(execution.code);
    PGO_TRY(pgo_attribute(&execution, &options->parallel, profile));
    if (options->trim_cold) {
        struct pgo_summary summary = pgo_profile_summary(profile, &options->parallel);
        pgo_profile_filter(profile, is_kept, &(struct trimming){pgo_summary_cold(&summary), &ret->trimmed});
    }
    return NULL;
}

static struct pgo_summary summarize(struct pgo_names *names, pgo_context_nodes nodes) {
    PGO_OWNED(pgo_summarizer) *summarizer = pgo_summarizer_create(names, true, 1);
    PGO_FOREACH (node, nodes)
        if ((*node)->samples)
            pgo_summarizer_add(summarizer, 0, (*node)->samples);
    return pgo_summarizer_summary(summarizer);
}

/* Contexts that are not hot count as cold, as in llvm-profgen. */
static void shed_cold_contexts(const struct pgo_gen_options *options, const struct pgo_summary *summary,
                               struct pgo_profile *profile, struct pgo_tally *trimmed) {
    uint64_t threshold = pgo_summary_hot(summary);
    if (options->contexts.no_preinliner)
        pgo_profile_shed_cold_contexts(
            profile,
            (struct pgo_cold_contexts){threshold, !options->contexts.keep_cold, 1, options->trim_cold},
            trimmed);
    else if (options->trim_cold)
        pgo_profile_filter(profile, is_kept, &(struct trimming){threshold, trimmed});
}

/* The tree of contexts, and what the pre-inliner needs beside it. */
struct growth {
    const struct pgo_contexts *contexts;
    uint32_t max_depth;
    struct pgo_profile *profile;
    struct pgo_gen_tally *tally;
    struct pgo_execution execution;
    struct pgo_context_node root;
    pgo_context_nodes nodes;
    struct pgo_summary summary;
    pgo_counted_calls calls;
    struct pgo_sizes sizes;
};

static void growth_deinit(struct growth *growth) {
    pgo_execution_deinit(&growth->execution);
    PGO_FREE(growth->nodes);
    PGO_FREE(growth->calls);
    pgo_sizes_deinit(&growth->sizes);
}

static struct pgo_error *grow_half(void *context, size_t half, G_GNUC_UNUSED unsigned worker) {
    struct growth *growth = context;
    if (half == 1) {
        pgo_sizes_init(&growth->sizes, growth->execution.code);
        return NULL;
    }
    pgo_attribute_contexts(&growth->execution, growth->contexts, growth->max_depth, growth->profile,
                           &growth->root, growth->tally);
    growth->nodes = pgo_context_list(&growth->root);
    return NULL;
}

static struct pgo_error *survey_half(void *context, size_t half, G_GNUC_UNUSED unsigned worker) {
    struct growth *growth = context;
    if (half == 0)
        growth->summary = summarize(growth->profile->names, growth->nodes);
    else
        growth->calls = pgo_context_list_calls(growth->nodes);
    return NULL;
}

/* Without -g, Clang gives calls no probes. */
static bool has_probed_calls(const struct pgo_code *code) {
    for (uint32_t i = 0; i < code->binary->extents.len; i++)
        PGO_FOREACH (probe, code->listings[i].probes)
            if (probe->is_call || probe->scope->caller)
                return true;
    return false;
}

static struct pgo_error *symbolize_contexts(const struct pgo_subject *subject,
                                            const struct pgo_gen_options *options,
                                            struct pgo_profile *profile, struct pgo_symbolized *ret) {
    const struct pgo_binary *binary = subject->binary;
    bool preinlines = !options->contexts.no_preinliner;
    PGO_GUARD(growth_deinit)
    struct growth growth = {&subject->counts.contexts,
                            MIN(options->contexts.max_depth ?: UINT32_MAX, MAX_CALLERS), profile,
                            .tally = &ret->tally};
    PGO_TRY(pgo_contexts_read_code(&growth.execution, binary, growth.contexts,
                                   preinlines ? PGO_DETAIL_LINES : PGO_DETAIL_KEYS, &options->parallel));
    /* No context would have a caller, and the samples with untrusted chains would be lost for nothing. */
    if (options->contexts.when != PGO_CONTEXTS_ALWAYS && !has_probed_calls(growth.execution.code)) {
        ret->has_contexts = false;
        return symbolize_plainly(subject, options, profile, ret);
    }
    PGO_TRY(check_declarations(growth.execution.code));
    ret->unreadable_probes = count_unreadable_probes(growth.execution.code);
    profile->traits = (struct pgo_profile_traits){.probes = binary->has_probes,
                                                  .flow_sensitive = binary->elf.is_flow_sensitive,
                                                  .contexts = true,
                                                  .preinlined = preinlines};
    PGO_TRY(pgo_parallel_for(&options->parallel, NULL, 1 + preinlines, grow_half, &growth));
    PGO_TRY(pgo_parallel_for(&options->parallel, NULL, 1 + preinlines, survey_half, &growth));
    if (preinlines)
        pgo_preinline(profile, &growth.root, growth.nodes, growth.calls, &growth.sizes, &growth.summary);
    bool crosses = pgo_contexts_cross_files(growth.execution.code, &growth.root,
                                            preinlines ? 0 : pgo_summary_hot(&growth.summary));
    pgo_context_harvest(&growth.root, profile);
    pgo_profile_settle(profile);
    shed_cold_contexts(options, &growth.summary, profile, &ret->trimmed);
    /* Copies in their functions' own profiles make nested contexts safe for any build. */
    ret->needs_lto = crosses && options->contexts.flat;
    if (!options->contexts.flat)
        PGO_TRY(pgo_profile_nest(profile, crosses));
    pgo_drop_initialisers(profile);
    return NULL;
}

struct pgo_error *pgo_symbolize(const struct pgo_subject *subject, const struct pgo_gen_options *options,
                                struct pgo_profile *profile, struct pgo_symbolized *ret) {
    *ret = (struct pgo_symbolized){.has_contexts = pgo_subject_wants_contexts(subject, options) &&
                                                   subject->counts.contexts.unwound};
    if (options->contexts.when == PGO_CONTEXTS_ALWAYS && !ret->has_contexts)
        return pgo_error_advise(
            pgo_error_create(
                "%s: no calling contexts: no sample in it has both a call chain and a branch stack",
                subject->path),
            "record with `perf record -b -g` or `pgokit record -g`, and build with -fno-omit-frame-pointer");
    PGO_TRY((ret->has_contexts ? symbolize_contexts : symbolize_plainly)(subject, options, profile, ret));
    return has_samples(profile) ? NULL : explain_empty_profile(subject->binary, ret->tally.ranges);
}

struct pgo_error *pgo_symbolize_for_gcc(const struct pgo_subject *subject,
                                        const struct pgo_gen_options *options, unsigned release,
                                        struct pgo_profile *profile, struct pgo_symbolized *ret) {
    *ret = (struct pgo_symbolized){0};
    subject->binary->has_probes = false;
    PGO_GUARD(pgo_execution_deinit) struct pgo_execution execution = {0};
    PGO_TRY(pgo_execution_init(&execution, subject->binary, &subject->counts, PGO_DETAIL_SCOPES,
                               &options->parallel, &ret->tally));
    if (!ret->tally.ranges[PGO_RANGE_USED])
        return explain_empty_profile(subject->binary, ret->tally.ranges);
    PGO_TRY(check_declarations(execution.code));
    bool has_counts = false;
    PGO_TRY(
        pgo_gcc_attribute(subject->binary, &execution, release, &options->parallel, profile, &has_counts));
    return has_counts ? NULL : explain_empty_profile(subject->binary, ret->tally.ranges);
}
