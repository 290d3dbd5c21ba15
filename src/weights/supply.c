/* Reads no more of the profile, and of the module, than the two have in common. */
#include "ir/helper/read.h"
#include "profile/inventory.h"
#include "profile/rename.h"
#include "weights/annotation.h"

/* The whole profile */

static struct pgo_error *list_unsampled(struct pgo_annotation *job, const struct pgo_profile *whole) {
    PGO_LOCAL(pgo_name_list, symbols);
    if (!job->options->ignore_symbol_list)
        PGO_TRY(pgo_reader_read_symbols(job->reader, &symbols));
    if (!symbols.len)
        return NULL;
    PGO_GUARD(pgo_inventory_deinit) struct pgo_inventory inventory = {0};
    if (whole)
        pgo_inventory_init(&inventory, job->names, whole->functions, &job->options->parallel);
    else
        pgo_reader_list_names(job->reader, &inventory.names);
    g_autoptr(GHashTable) sampled = g_hash_table_new(NULL, NULL);
    PGO_FOREACH (name, inventory.names)
        g_hash_table_add(sampled, (void *)*name);

    bool is_hashed = pgo_names_has_guids(job->names);
    job->unsampled = g_hash_table_new(NULL, NULL);
    PGO_FOREACH (symbol, symbols)
        if (!g_hash_table_contains(
                sampled, is_hashed ? pgo_names_intern_guid(job->names, pgo_name_guid(*symbol)) : *symbol))
            g_hash_table_add(job->unsampled, (void *)*symbol);
    return NULL;
}

struct pgo_error *pgo_annotation_open_profile(struct pgo_annotation *job) {
    const struct pgo_annotate_options *options = job->options;
    PGO_TRY(pgo_reader_create(job->names, options->profile, &options->parallel, &job->reader));
    const struct pgo_contents *contents = pgo_reader_contents(job->reader);
    job->traits = contents->traits;
    if (job->traits.afdo_version)
        return pgo_error_advise(
            pgo_error_create("%s: a profile for GCC, whose discriminators are not LLVM's", options->profile),
            "make one from a build by Clang or rustc, with `pgokit gen -f llvm`");
    job->keys = job->traits.flow_sensitive ? PGO_IR_KEYS_FLOW_SENSITIVE_LINES : PGO_IR_KEYS_LINES;
    if (job->traits.probes)
        job->keys = PGO_IR_KEYS_PROBES;

    PGO_OWNED(pgo_profile) *whole = NULL;
    if (!contents->has_summary)
        PGO_TRY(pgo_reader_read_all(job->reader, &options->parallel, &whole));
    job->summary = whole ? pgo_profile_summary(whole, &options->parallel) : contents->summary;
    job->profile = pgo_profile_create(job->names);
    job->profile->traits = job->traits;
    return list_unsampled(job, whole);
}

/* Names */

static void index_name(struct pgo_annotation *job, const struct pgo_name *name,
                       struct pgo_ir_function *function) {
    const struct pgo_ir_function *known = g_hash_table_lookup(job->functions, name);
    if (!known || known->presence < function->presence)
        g_hash_table_insert(job->functions, (void *)name, function);
}

/* Gives the module's functions their places in the table, and their names in a profile of hashes. */
static void index_functions(struct pgo_annotation *job) {
    g_autoptr(GHashTable) spellings = g_hash_table_new(NULL, NULL);
    PGO_FOREACH (function, job->module.functions) {
        const struct pgo_name *name = (*function)->name;
        index_name(job, name, *function);
        if (pgo_names_has_guids(job->names)) {
            const struct pgo_name *hashed = pgo_names_intern_guid(job->names, pgo_name_guid(name));
            index_name(job, hashed, *function);
            g_hash_table_insert(spellings, (void *)hashed, (void *)name);
        }
    }
    if (g_hash_table_size(spellings))
        pgo_profile_rename(job->profile, spellings);
}

/* The module's part */

static struct pgo_error *fetch(struct pgo_annotation *job, const struct pgo_name *name, bool *found) {
    uint32_t before = job->profile->functions.len;
    PGO_TRY(pgo_reader_fetch(job->reader, name, job->profile));
    *found = job->profile->functions.len > before;
    return NULL;
}

/* A clone such as "f.specialized.1" that has no samples of its own takes those of "f". */
static struct pgo_error *fetch_definition(struct pgo_annotation *job, struct pgo_ir_function *function) {
    bool found;
    PGO_TRY(fetch(job, function->name, &found));
    const char *text = function->name->text, *dot = strchr(text, '.');
    if (found || !dot || strstr(text, PGO_UNIQUE_SUFFIX) || !pgo_ir_sheds_suffixes(function->value) ||
        pgo_annotation_samples(job, function))
        return NULL;
    const struct pgo_name *stem = pgo_names_intern(job->names, text, dot - text);
    PGO_TRY(fetch(job, stem, &found));
    if (found || pgo_profile_find(job->profile, (struct pgo_context){0}, stem))
        function->name = stem;
    return NULL;
}

static void list_callees(const struct pgo_samples *samples, pgo_name_list *callees) {
    PGO_FOREACH (target, samples->targets)
        PGO_PUSH(*callees, target->name);
    PGO_FOREACH (inlinee, samples->inlinees) {
        PGO_PUSH(*callees, (*inlinee)->name);
        list_callees(*inlinee, callees);
    }
}

/* A function that the module does not know may be one of its own under an old name. The likeliest are those
 * that its functions called. There cannot be more of them than it has functions. */
static struct pgo_error *fetch_strangers(struct pgo_annotation *job, uint32_t budget) {
    PGO_LOCAL(pgo_name_list, callees);
    for (uint32_t done = 0; done < job->profile->functions.len && budget; done++) {
        callees.len = 0;
        list_callees(&job->profile->functions.at[done]->samples, &callees);
        PGO_FOREACH (callee, callees) {
            bool found = false;
            if (budget && !g_hash_table_contains(job->functions, *callee))
                PGO_TRY(fetch(job, *callee, &found));
            budget -= found;
        }
    }
    pgo_entries entries = pgo_reader_contents(job->reader)->entries;
    if (entries.len > job->profile->functions.len + budget)
        return NULL;
    PGO_FOREACH (entry, entries)
        if (!g_hash_table_contains(job->functions, entry->name))
            PGO_TRY(pgo_reader_fetch(job->reader, entry->name, job->profile));
    return NULL;
}

static struct pgo_error *read_body_named(struct pgo_annotation *job, const struct pgo_name *name) {
    struct pgo_ir_function *function = pgo_annotation_definition(job, name);
    return function && !function->body ? pgo_ir_read_body(&job->module, function) : NULL;
}

static struct pgo_error *read_bodies(struct pgo_annotation *job, const struct pgo_samples *samples) {
    PGO_TRY(read_body_named(job, samples->name));
    PGO_FOREACH (inlinee, samples->inlinees)
        PGO_TRY(read_bodies(job, *inlinee));
    return NULL;
}

struct pgo_error *pgo_annotation_gather(struct pgo_annotation *job) {
    pgo_ir_read_symbols(&job->module, &job->unit, job->names);
    job->report->functions = 0;
    PGO_FOREACH (function, job->module.functions) {
        if ((*function)->presence == PGO_IR_STANDS_ALONE) {
            job->report->functions++;
            PGO_TRY(fetch_definition(job, *function));
        }
    }
    job->functions = g_hash_table_new(NULL, NULL);
    index_functions(job);
    if (!job->options->no_repair && !job->report->was_prepared)
        PGO_TRY(fetch_strangers(job, job->report->functions));
    PGO_FOREACH (function, job->profile->functions) {
        PGO_FOREACH (frame, (*function)->context)
            PGO_TRY(read_body_named(job, frame->caller));
        PGO_TRY(read_bodies(job, &(*function)->samples));
    }
    /* Bodies name the functions that are left only as inlined code. */
    index_functions(job);
    if (job->traits.probes)
        pgo_ir_read_probe_descriptors(&job->module);
    return NULL;
}
