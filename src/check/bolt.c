#include "check/bolt.h"

#include "base/saturate.h"
#include "check/bolt_judge.h"

/* The profile of one function. */
struct entry {
    const struct pgo_bolt_function *record;
    struct pgo_machine_function *namesake;
    const struct pgo_machine_function *partner;
};

/* The profiles and functions whose names differ only in a number that changes from build to build. */
struct family {
    PGO_VECTOR(struct entry *) entries;
    PGO_VECTOR(const struct pgo_machine_function *) functions;
};

struct job {
    struct pgo_machine_program *program;
    struct pgo_bolt_judge judge;
    PGO_VECTOR(struct entry) entries;
    struct entry **partners; /* for each function */
    GHashTable *family_named;
    PGO_VECTOR(struct family *) families;
    struct pgo_arena arena;
};

static void job_deinit(struct job *job) {
    PGO_FREE(job->entries);
    PGO_FREE(job->families);
    g_free(job->partners);
    g_hash_table_unref(job->family_named);
    pgo_arena_deinit(&job->arena);
}

static bool is_counted(const struct pgo_machine_function *function) {
    return !function->is_stub || function->is_plt_header;
}

/* Names */

/* Up to and including the first suffix that such a number follows; NULL if there is none. */
static const struct pgo_name *family_name(struct pgo_names *names, const struct pgo_name *name) {
    static const char *const suffixes[] = {PGO_UNIQUE_SUFFIX, ".lto_priv.", ".constprop.", ".llvm."};
    for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++) {
        const char *found = strstr(name->text, suffixes[i]);
        if (found)
            return pgo_names_intern(names, name->text, found - name->text + strlen(suffixes[i]));
    }
    return NULL;
}

static void join_family(struct job *job, struct entry *entry) {
    const struct pgo_name *name = family_name(job->program->names, entry->record->name);
    if (!name)
        return;
    struct family *family = g_hash_table_lookup(job->family_named, name);
    if (!family) {
        family = PGO_ARENA_NEW(&job->arena, struct family);
        g_hash_table_insert(job->family_named, (void *)name, family);
        PGO_PUSH(job->families, family);
    }
    PGO_PUSH_IN(&job->arena, family->entries, entry);
}

/* Fills in `is_chosen` for the functions that may get a profile. */
static void list_candidates(struct job *job, const struct pgo_bolt_profile *profile, bool *is_chosen) {
    struct pgo_machine_program *program = job->program;
    PGO_FOREACH (record, profile->functions) {
        struct pgo_machine_function *namesake = pgo_machine_function_named(program, (*record)->name);
        if (!(*record)->is_symbol || (namesake && !is_counted(namesake)))
            continue;
        PGO_PUSH(job->entries, (struct entry){.record = *record, .namesake = namesake});
        if (namesake)
            is_chosen[pgo_machine_index(program, namesake)] = true;
    }
    PGO_FOREACH (entry, job->entries)
        join_family(job, entry);
    PGO_FOREACH (function, program->functions) {
        PGO_FOREACH (name, function->names) {
            struct family *family =
                g_hash_table_lookup(job->family_named, family_name(program->names, *name));
            if (!family ||
                (family->functions.len && family->functions.at[family->functions.len - 1] == function))
                continue;
            PGO_PUSH_IN(&job->arena, family->functions, function);
            is_chosen[pgo_machine_index(program, function)] = true;
        }
    }
}

/* Pairing */

static struct entry **partner_of(const struct job *job, const struct pgo_machine_function *function) {
    return &job->partners[pgo_machine_index(job->program, function)];
}

static bool are_free(const struct job *job, const struct entry *entry,
                     const struct pgo_machine_function *function) {
    return function && !entry->partner && !*partner_of(job, function);
}

static void pair(const struct job *job, struct entry *entry, const struct pgo_machine_function *function) {
    struct entry **partner = partner_of(job, function);
    if (*partner)
        (*partner)->partner = NULL;
    *partner = entry;
    entry->partner = function;
}

static bool is_same_code(const struct job *job, const struct entry *entry,
                         const struct pgo_machine_function *function) {
    return pgo_bolt_is_same_code(&job->judge, entry->record, function->body);
}

static void pair_yaml_family(const struct job *job, const struct family *family) {
    const bool has_no_choice = family->entries.len == 1 && family->functions.len == 1;
    PGO_FOREACH (entry, family->entries)
        PGO_FOREACH (function, family->functions)
            if (are_free(job, *entry, *function) && (has_no_choice || is_same_code(job, *entry, *function)))
                pair(job, *entry, *function);
}

static void pair_yaml(const struct job *job) {
    PGO_FOREACH (entry, job->entries)
        if (are_free(job, entry, entry->namesake) && is_same_code(job, entry, entry->namesake))
            pair(job, entry, entry->namesake);
    PGO_FOREACH (family, job->families)
        pair_yaml_family(job, *family);
    PGO_FOREACH (entry, job->entries)
        if (are_free(job, entry, entry->namesake))
            pair(job, entry, entry->namesake);
}

static uint32_t name_rank(const struct entry *entry) {
    uint32_t rank = 0;
    while (rank < entry->namesake->names.len && entry->namesake->names.at[rank] != entry->record->name)
        rank++;
    return rank;
}

/* A function whose own profile does not fit takes a spare one of its family that does. */
static void pair_fdata_family(const struct job *job, const struct family *family) {
    PGO_FOREACH (function, family->functions) {
        const struct entry *own = *partner_of(job, *function);
        if (own && is_same_code(job, own, *function))
            continue;
        PGO_FOREACH (entry, family->entries) {
            if (!(*entry)->partner && is_same_code(job, *entry, *function)) {
                pair(job, *entry, *function);
                break;
            }
        }
    }
}

static void pair_fdata(const struct job *job) {
    /* Of several profiles under the names of one function, that of its last name wins. */
    PGO_FOREACH (entry, job->entries) {
        const struct entry *rival = entry->namesake ? *partner_of(job, entry->namesake) : NULL;
        if (entry->namesake && (!rival || name_rank(entry) > name_rank(rival)))
            pair(job, entry, entry->namesake);
    }
    if (job->judge.header->has_branches)
        PGO_FOREACH (family, job->families)
            pair_fdata_family(job, *family);
}

/* Verdicts */

static struct pgo_bolt_verdict verdict_on(const struct job *job, const struct entry *entry) {
    struct pgo_bolt_verdict verdict = {.name = entry->record->name,
                                       .function = entry->partner,
                                       .state = PGO_BOLT_IGNORED,
                                       .reason = entry->namesake ? "its function has another profile"
                                                                 : "the binary has no such function",
                                       .samples = pgo_bolt_function_samples(entry->record)};
    if (entry->partner)
        pgo_bolt_judge(&job->judge, entry->record, entry->partner->body, &verdict);
    return verdict;
}

static int by_name(const void *left, const void *right) {
    return pgo_name_compare(((const struct pgo_bolt_verdict *)left)->name,
                            ((const struct pgo_bolt_verdict *)right)->name);
}

struct pgo_error *pgo_bolt_attach(const struct pgo_bolt_profile *profile, struct pgo_machine_program *program,
                                  const struct pgo_bolt_attach_options *options,
                                  struct pgo_bolt_attachment *ret) {
    *ret = (struct pgo_bolt_attachment){0};
    if (program->is_bolted)
        return pgo_error_advise(
            pgo_error_create("%s: BOLT has already rewritten it, and takes no profile for it",
                             program->elf->file.path),
            "name the binary that llvm-bolt is to read");
    PGO_GUARD(job_deinit)
    struct job job = {.program = program,
                      .judge = {&profile->header, options->ignore_hash, &ret->arena},
                      .partners = g_new0(struct entry *, program->functions.len + 1),
                      .family_named = g_hash_table_new(NULL, NULL)};
    g_autofree bool *is_chosen = g_new0(bool, program->functions.len + 1);
    list_candidates(&job, profile, is_chosen);
    program->is_lite = true;
    PGO_TRY(pgo_machine_read_bodies(program, is_chosen, &options->parallel));
    (profile->header.form == PGO_BOLT_YAML ? pair_yaml : pair_fdata)(&job);

    PGO_FOREACH (entry, job.entries) {
        const struct pgo_bolt_verdict verdict = verdict_on(&job, entry);
        PGO_PUSH(ret->verdicts, verdict);
        ret->functions[verdict.state]++;
        pgo_accumulate(&ret->samples[verdict.state], verdict.samples);
    }
    PGO_SORT(ret->verdicts, by_name);
    PGO_FOREACH (function, program->functions)
        ret->binary_functions += is_counted(function);
    return NULL;
}

void pgo_bolt_attachment_deinit(struct pgo_bolt_attachment *attachment) {
    PGO_FREE(attachment->verdicts);
    pgo_arena_deinit(&attachment->arena);
}
