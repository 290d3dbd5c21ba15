#include "gen/products.h"

#include "format/bolt.h"
#include "format/counts.h"
#include "gen/bolt.h"
#include "gen/gcc.h"
#include "gen/symbolize.h"
#include "profile/algebra.h"
#include "profile/density.h"

#define APART_REMEDY "write a profile for each, with `-o FOLDER/`"

/* The runtime is what the user is after only with so many times the samples of a program that is left out. */
enum { RUNTIME_LEAD = 10 };

/* With this fraction of the samples of the busiest binary, one that has nothing to show lacks more than luck.
 */
enum { IDLE_DIVISOR = 20 };

/* A file in the making. The first subject to join it settles what it is. */
struct draft {
    struct pgo_gen *gen;
    struct pgo_product product;
    PGO_VECTOR(struct pgo_subject *) members;
    struct pgo_profile *profile;
    struct pgo_bolt_profile *bolt;
    struct pgo_ledger ledger;
};

static void draft_deinit(struct draft *draft) {
    g_free(draft->product.path);
    PGO_FREE(draft->members);
    pgo_profile_destroy(draft->profile);
    pgo_bolt_profile_destroy(draft->bolt);
    pgo_ledger_deinit(&draft->ledger);
}

static void add_ranges(struct pgo_gen *gen, const struct pgo_gen_tally *tally) {
    for (int fate = 0; fate < PGO_RANGE_FATES; fate++)
        pgo_accumulate(&gen->tally.ranges[fate], tally->ranges[fate]);
}

static struct pgo_error *refuse_company(const struct draft *draft, const struct pgo_subject *subject,
                                        const char *reason, const char *remedy) {
    return pgo_error_advise(pgo_error_create("%s: cannot share a profile with %s: %s", subject->path,
                                             draft->members.at[0]->path, reason),
                            "%s", remedy);
}

/* Profiles for compilers */

/* 0 for a profile that is not GCC's. */
static struct pgo_error *choose_gcc_release(const struct draft *draft, const struct pgo_subject *subject,
                                            unsigned *ret) {
    const struct pgo_gen_options *options = draft->gen->options;
    const struct pgo_format *format = draft->product.format;
    *ret = options->gcc_release;
    if (*ret || (format && format != &pgo_format_gcc))
        return NULL;
    PGO_TRY(pgo_gcc_release(subject->binary, &subject->counts, ret));
    if (format && !*ret)
        return pgo_error_advise(pgo_error_create("%s: the sampled code was not built by GCC", subject->path),
                                "say which GCC is to read the profile, with --gcc-version");
    unsigned settled = draft->product.gcc_release;
    if (settled && pgo_afdo_version_for(settled) != pgo_afdo_version_for(*ret))
        return refuse_company(draft, subject, "their releases of GCC read different versions of .afdo",
                              "choose one with --gcc-version, or " APART_REMEDY);
    *ret = settled ?: *ret;
    return NULL;
}

static struct pgo_error *check_company(const struct draft *draft, const struct pgo_subject *subject) {
    const struct pgo_profile_traits *traits = &draft->profile->traits;
    const struct pgo_binary *binary = subject->binary;
    /* Its counts would shift what the compiler takes for hot in the rest. */
    if (pgo_subject_standing(subject) == PGO_STANDING_RUNTIME &&
        pgo_subject_standing(draft->members.at[0]) != PGO_STANDING_RUNTIME)
        return pgo_error_advise(pgo_error_create("%s: it is part of the system", subject->path),
                                "name it with -b, or " APART_REMEDY);
    if (!draft->product.gcc_release &&
        (traits->probes != binary->has_probes || traits->flow_sensitive != binary->elf.is_flow_sensitive))
        return refuse_company(draft, subject,
                              traits->probes != binary->has_probes
                                  ? "only one has pseudo-probes"
                                  : "only one has flow-sensitive discriminators",
                              "build both with the same flags, or " APART_REMEDY);
    PGO_FOREACH (member, draft->members)
        if (!subject->is_named && strcmp((*member)->path, subject->path) == 0)
            return pgo_error_advise(
                pgo_error_create("%s: another build of it has more samples", subject->path), APART_REMEDY);
    return NULL;
}

/* Inline functions of C++ have a copy in each binary, and their counts add up. */
static void add_profile(struct pgo_profile *sum, const struct pgo_profile *term) {
    sum->traits.contexts |= term->traits.contexts;
    sum->traits.preinlined |= term->traits.preinlined;
    PGO_FOREACH (function, term->functions)
        pgo_samples_add(&sum->arena,
                        &pgo_profile_function(sum, (*function)->context, (*function)->samples.name)->samples,
                        &(*function)->samples, 1);
    PGO_FOREACH (conflict, term->conflicts)
        PGO_PUSH(sum->conflicts, *conflict);
}

static struct pgo_error *join_for_llvm(struct draft *draft, const struct pgo_subject *subject,
                                       struct pgo_symbolized *outcome) {
    struct pgo_gen *gen = draft->gen;
    PGO_OWNED(pgo_profile) *term = pgo_profile_create(gen->names);
    PGO_TRY(pgo_symbolize(subject, gen->options, term, outcome));
    if (draft->members.len) {
        add_profile(draft->profile, term);
    } else {
        pgo_profile_destroy(draft->profile);
        draft->profile = g_steal_pointer(&term);
    }
    if (gen->options->symbol_list)
        PGO_FOREACH (extent, subject->binary->extents)
            PGO_PUSH(draft->profile->symbols, extent->function);
    if (outcome->has_contexts) {
        draft->product.has_contexts = true;
        draft->product.needs_lto |= outcome->needs_lto;
        pgo_accumulate(&gen->unwound, subject->counts.contexts.unwound);
        pgo_accumulate(&gen->frameless, subject->counts.contexts.frameless);
    }
    draft->product.unreadable_probes += outcome->unreadable_probes;
    draft->product.trimmed.functions += outcome->trimmed.functions;
    pgo_accumulate(&draft->product.trimmed.samples, outcome->trimmed.samples);
    return NULL;
}

static struct pgo_error *join_samples(struct draft *draft, const struct pgo_subject *subject) {
    const struct pgo_gen_options *options = draft->gen->options;
    draft->profile = draft->profile ?: pgo_profile_create(draft->gen->names);
    if (!subject->is_named && !pgo_binary_has_debug_info(subject->binary))
        return pgo_binary_explain_no_debug_info(subject->binary);
    if (draft->members.len)
        PGO_TRY(check_company(draft, subject));
    if (!subject->is_named)
        PGO_TRY(pgo_binary_find_functions(subject->binary, &options->parallel));
    unsigned release = 0;
    PGO_TRY(choose_gcc_release(draft, subject, &release));
    struct pgo_symbolized outcome = {0};
    PGO_TRY(release ? pgo_symbolize_for_gcc(subject, options, release, draft->profile, &outcome)
                    : join_for_llvm(draft, subject, &outcome));
    draft->product.gcc_release = release;
    draft->product.format = draft->product.format ?: release ? &pgo_format_gcc : &pgo_format_llvm;
    add_ranges(draft->gen, &outcome.tally);
    return NULL;
}

static struct pgo_error *write_profile(struct draft *draft) {
    const struct pgo_gen_options *options = draft->gen->options;
    struct pgo_product *product = &draft->product;
    /* Unless there is a symbol list, all that a format can lack is flags. */
    struct pgo_write_report written = {0};
    const struct pgo_write_options how = {.parallel = options->parallel,
                                          .md5 = options->md5,
                                          .lossy = !options->symbol_list,
                                          .report = &written};
    PGO_TRY(pgo_profile_write(draft->profile, product->format, &how, product->path));
    product->traits = draft->profile->traits;
    product->functions = draft->profile->functions.len - written.namesakes.functions;
    product->namesakes = written.namesakes.functions;
    product->conflicts = draft->profile->conflicts.len;
    product->lacks_flags = written.features && !product->gcc_release;
    return NULL;
}

static struct pgo_error *write_or_measure(void *context, size_t task, G_GNUC_UNUSED unsigned worker) {
    struct draft *draft = context;
    if (task == 0)
        return write_profile(draft);
    draft->product.density = pgo_profile_density(draft->profile, draft->gen->options->density_cutoff);
    return NULL;
}

static struct pgo_error *write_samples(struct draft *draft) {
    if (draft->product.gcc_release)
        pgo_gcc_finish(draft->profile, draft->product.gcc_release);
    else if (draft->members.len > 1)
        pgo_profile_settle(draft->profile);
    return pgo_parallel_for(&draft->gen->options->parallel, NULL, 2, write_or_measure, draft);
}

/* Profiles for BOLT */

static struct pgo_error *join_bolt(struct draft *draft, const struct pgo_subject *subject) {
    struct pgo_gen *gen = draft->gen;
    if (draft->members.len)
        return refuse_company(draft, subject, "one for BOLT is of a single binary", APART_REMEDY);
    const struct pgo_bolt_gen_options how = {pgo_bolt_form_of(draft->product.format), subject->counts.event,
                                             gen->options->parallel};
    struct pgo_gen_tally tally = {0};
    PGO_TRY(pgo_gen_bolt(&subject->binary->elf, &subject->counts, &how, gen->names, &tally, &draft->bolt));
    add_ranges(gen, &tally);
    return NULL;
}

static struct pgo_error *write_bolt(struct draft *draft) {
    PGO_FOREACH (function, draft->bolt->functions)
        draft->product.functions += (*function)->is_symbol;
    return pgo_bolt_write(draft->bolt, draft->product.path);
}

/* Counts */

static struct pgo_error *join_counts(struct draft *draft, const struct pgo_subject *subject) {
    g_autofree char *real_path = subject->is_named ? realpath(subject->path, NULL) : NULL;
    const struct pgo_ledger_entry entry = {real_path ?: subject->path, subject->build_id, subject->samples,
                                           subject->counts};
    pgo_ledger_add_entry(&draft->ledger, &entry, 1);
    pgo_accumulate(&draft->ledger.samples[PGO_SAMPLE_USED], subject->samples);
    draft->product.has_contexts |= pgo_counts_have_contexts(&subject->counts);
    return NULL;
}

static struct pgo_error *write_counts(struct draft *draft) {
    const struct pgo_gen *gen = draft->gen;
    if (draft->members.len == gen->subjects.len)
        memcpy(draft->ledger.samples, gen->tally.samples, sizeof draft->ledger.samples);
    PGO_FOREACH (entry, draft->ledger.entries)
        draft->product.is_from_hits &= entry->counts.traces.len == 0;
    pgo_ledger_normalize(&draft->ledger);
    return pgo_ledger_write(&draft->ledger, draft->product.path);
}

/* Any of them */

static const struct maker {
    /* After a failure, the draft is as good as before. */
    struct pgo_error *(*join)(struct draft *draft, const struct pgo_subject *subject);
    struct pgo_error *(*write)(struct draft *draft);
} makers[PGO_FAMILIES] = {
    [PGO_FAMILY_SAMPLES] = {join_samples, write_samples},
    [PGO_FAMILY_BOLT] = {join_bolt, write_bolt},
    [PGO_FAMILY_COUNTS] = {join_counts, write_counts},
};

static bool is_taken(const struct pgo_gen *gen, const char *path) {
    PGO_FOREACH (product, gen->products)
        if (strcmp(product->path, path) == 0)
            return true;
    for (const char *const *input = gen->options->recordings; *input; input++)
        if (pgo_same_file(*input, path))
            return true;
    return false;
}

static struct pgo_error *name_in_folder(struct draft *draft) {
    const char *folder = draft->gen->options->output, *name = basename(draft->members.at[0]->path);
    if (g_mkdir_with_parents(folder, 0777) != 0)
        return pgo_error_from_errno(folder, "create the folder");
    const char *extension = pgo_gen_extension_of(draft->product.format);
    for (unsigned serial = 1; !draft->product.path; serial++) {
        g_autofree char *file = serial == 1 ? g_strdup_printf("%s%s", name, extension)
                                            : g_strdup_printf("%s.%u%s", name, serial, extension);
        g_autofree char *path = g_build_filename(folder, file, NULL);
        if (!is_taken(draft->gen, path))
            draft->product.path = g_steal_pointer(&path);
    }
    return NULL;
}

/* Of the subjects that were left out, the likeliest to be what the user wanted. */
static struct pgo_subject *chief_absentee(const struct pgo_gen *gen) {
    struct pgo_subject *chief = NULL;
    PGO_FOREACH (subject, gen->subjects)
        if (subject->trouble &&
            (!chief || (subject->samples && pgo_subject_standing(subject) < pgo_subject_standing(chief))))
            chief = subject;
    return chief;
}

/* A profile of the C library is no answer to a recording of a program without debug information. */
static struct pgo_error *check_first_member(const struct pgo_gen *gen, const struct pgo_subject *first) {
    struct pgo_subject *absentee = chief_absentee(gen);
    if (!absentee || pgo_subject_standing(absentee) >= pgo_subject_standing(first))
        return NULL;
    uint64_t lead = pgo_subject_standing(first) == PGO_STANDING_RUNTIME ? RUNTIME_LEAD : 1;
    return absentee->samples > first->samples / lead ? g_steal_pointer(&absentee->trouble) : NULL;
}

/* Whether some range or hit is in one of its functions, rather than in start-up code or the PLT. */
static bool has_run(const struct pgo_subject *subject) {
    PGO_FOREACH (trace, subject->counts.traces)
        if (trace->next_from != PGO_OUTSIDE && pgo_place_at(subject->binary, trace->to, NULL).extent)
            return true;
    PGO_FOREACH (hit, subject->counts.hits)
        if (pgo_place_at(subject->binary, hit->offset, NULL).extent)
            return true;
    return false;
}

/* Whether a sample catches a program that only calls a library is a matter of chance, and no cause to fail.
 */
static void excuse_if_idle(const struct pgo_gen *gen, struct pgo_subject *subject) {
    if (subject->is_named && pgo_gen_family(gen->options) == PGO_FAMILY_SAMPLES &&
        subject->samples < gen->subjects.at[0].samples / IDLE_DIVISOR && !has_run(subject))
        subject->trouble = pgo_error_create("%s: no sample is in one of its functions", subject->path);
}

/* Writes one file of those of the subjects that it can take, if any. */
static struct pgo_error *write_product(struct pgo_gen *gen, struct pgo_subject **subjects, size_t count,
                                       bool is_in_folder) {
    const struct maker *maker = &makers[pgo_gen_family(gen->options)];
    PGO_GUARD(draft_deinit) struct draft draft = {gen, .product.format = gen->options->format};
    for (size_t i = 0; i < count; i++) {
        struct pgo_subject *subject = subjects[i];
        excuse_if_idle(gen, subject);
        if (!subject->trouble)
            PGO_TRY(pgo_subject_leave_out(subject, maker->join(&draft, subject)));
        pgo_binary_destroy(g_steal_pointer(&subject->binary));
        if (subject->trouble)
            continue;
        if (gen->products.len == 0 && draft.members.len == 0)
            PGO_TRY(check_first_member(gen, subject));
        draft.product.is_from_hits |= subject->counts.traces.len == 0;
        PGO_PUSH(draft.members, subject);
    }
    if (draft.members.len == 0)
        return NULL;
    if (is_in_folder)
        PGO_TRY(name_in_folder(&draft));
    else
        draft.product.path = g_strdup(gen->options->output);
    PGO_TRY(maker->write(&draft));
    draft.product.binaries = draft.members.len;
    PGO_FOREACH (member, draft.members)
        (*member)->output = draft.product.path;
    PGO_PUSH(gen->products, draft.product);
    draft.product.path = NULL;
    return NULL;
}

static struct pgo_error *check_output(const struct pgo_gen *gen) {
    const char *output = gen->options->output;
    PGO_FOREACH (subject, gen->subjects)
        if (pgo_same_file(subject->binary ? subject->binary->elf.file.path : subject->path, output))
            return pgo_error_advise(
                pgo_error_create("%s: the output would replace a recorded binary", output),
                "choose another name with -o");
    return NULL;
}

struct pgo_error *pgo_write_products(struct pgo_gen *gen) {
    const char *output = gen->options->output;
    PGO_TRY(check_output(gen));
    /* The first to join a profile settles its kind, so the user's own code goes first. */
    PGO_LOCAL_VECTOR(struct pgo_subject *, queue);
    for (enum pgo_standing standing = 0; standing < PGO_STANDINGS; standing++)
        PGO_FOREACH (subject, gen->subjects)
            if (pgo_subject_standing(subject) == standing)
                PGO_PUSH(queue, subject);
    /* Counts need no binary here: it has only to be where the profile is made. */
    if (pgo_gen_family(gen->options) == PGO_FAMILY_COUNTS)
        PGO_FOREACH (subject, gen->subjects)
            pgo_error_destroy(g_steal_pointer(&subject->trouble));

    bool is_folder = g_str_has_suffix(output, "/") ||
                     (strcmp(output, "-") != 0 && g_file_test(output, G_FILE_TEST_IS_DIR));
    size_t group = is_folder ? 1 : queue.len;
    for (size_t first = 0; first < queue.len; first += group)
        PGO_TRY(write_product(gen, queue.at + first, group, is_folder));
    if (gen->products.len == 0)
        return g_steal_pointer(&chief_absentee(gen)->trouble);
    PGO_FOREACH (subject, gen->subjects)
        if (subject->trouble)
            pgo_tally_drop(&gen->tally, subject->samples, PGO_SAMPLE_ELSEWHERE);
    return NULL;
}
