#include "gen/attribute.h"

#include "base/saturate.h"
#include "base/sort.h"
#include "profile/discriminator.h"

/* Fewer functions are not worth a thread. */
enum { FUNCTIONS_PER_TASK = 64 };

/* Where the counts of a scope go. It is filled in on first use. */
struct account {
    struct pgo_samples *samples;
    struct account *caller;
    uint64_t total; /* that is still to be added to those of the samples and of the callers */
};

/* One listing's part in the profile. Threads share the listings out by function. The little that a listing
 * has of other functions waits for a second round, on one thread. */
struct body {
    struct pgo_profile *profile;
    const struct pgo_listing *listing;
    const uint64_t *counts;
    bool has_run;
    const struct pgo_name *name; /* of its function */
    struct pgo_arena *arena;
    struct pgo_function **own; /* in the first round: its function, once that has samples; afterwards NULL */
    bool has_guests;           /* code that belongs to other functions */
    struct account *accounts;  /* by scope */
    uint32_t *call_probes; /* for each instruction: 1 + the index of its first, or 0; NULL without probes */
};

struct pgo_location pgo_locate(const struct pgo_profile_traits *traits, const struct pgo_scope *scope,
                               uint32_t line, uint32_t discriminator) {
    if (traits->probes)
        return (struct pgo_location){line, discriminator};
    return pgo_line_location(line, scope->first_line, discriminator, traits->flow_sensitive);
}

static struct pgo_samples *own_samples(const struct body *body) {
    if (!*body->own) {
        *body->own = PGO_ARENA_NEW(body->arena, struct pgo_function);
        (*body->own)->samples.name = body->name;
    }
    return &(*body->own)->samples;
}

static bool is_initialiser(const struct pgo_name *name) {
    return name->len > 1 && name->text[1] == '_' &&
           (g_str_has_prefix(name->text, "__cxx_global_var_init") ||
            g_str_has_prefix(name->text, "__tls_init"));
}

/* An initialiser stays out of the tree, though its samples are in the totals. */
static struct pgo_samples *inlinee_of(const struct body *body, struct pgo_samples *caller,
                                      const struct pgo_scope *scope) {
    if (is_initialiser(scope->name))
        return PGO_ARENA_NEW(body->arena, struct pgo_samples);
    return pgo_samples_inlinee(
        body->arena, caller,
        pgo_locate(&body->profile->traits, scope->caller, scope->call_line, scope->call_discriminator),
        scope->name);
}

/* NULL for a guest in the first round. */
static struct account *account_of(const struct body *body, const struct pgo_scope *scope) {
    struct account *account = &body->accounts[scope->id];
    if (account->samples)
        return account;
    account->caller = scope->caller ? account_of(body, scope->caller) : NULL;
    if (account->caller)
        account->samples = inlinee_of(body, account->caller->samples, scope);
    else if (!body->own)
        account->samples = pgo_profile_samples(body->profile, scope->name);
    else if (!scope->caller && scope->name == body->name)
        account->samples = own_samples(body);
    else
        return NULL;
    account->samples->checksum = scope->checksum;
    return account;
}

/* NULL unless the scope is for this round. */
static struct account *account_due(struct body *body, const struct pgo_scope *scope) {
    if (!body->own) {
        const struct pgo_scope *root = scope;
        while (root->caller)
            root = root->caller;
        return root->name == body->name ? NULL : account_of(body, scope);
    }
    struct account *account = account_of(body, scope);
    body->has_guests |= !account;
    return account;
}

static void settle_accounts(const struct body *body) {
    for (uint32_t id = body->listing->scope_count; id--;) {
        struct account *account = &body->accounts[id];
        if (account->total == 0)
            continue;
        pgo_accumulate(&account->samples->total, account->total);
        if (account->caller)
            pgo_accumulate(&account->caller->total, account->total);
        account->total = 0;
    }
}

static void add_target(const struct body *body, const struct pgo_scope *scope, struct pgo_location location,
                       const struct pgo_name *callee, uint64_t count) {
    pgo_accumulate(
        &pgo_samples_target(body->arena, account_of(body, scope)->samples, location, callee)->count, count);
}

const struct pgo_name *pgo_callee_name(const struct pgo_binary *binary, const struct pgo_listing *listing) {
    const struct pgo_name *name = listing->probe_name ?: listing->extent->function;
    return pgo_binary_profile_name(binary, name->text, name->len);
}

/* Lines: a line counts as often as its hottest instruction, and a total counts bytes run. */

void pgo_line_raise(const struct pgo_profile_traits *traits, struct pgo_line *line,
                    const struct pgo_instruction *instruction, uint64_t count) {
    if (!traits->flow_sensitive)
        count =
            pgo_saturating_multiply(count, pgo_discriminator_duplication_factor(instruction->discriminator));
    line->count = MAX(line->count, count);
}

static void add_lines(struct body *body) {
    const struct pgo_instruction *previous = NULL;
    struct account *account = NULL;
    struct pgo_line *line = NULL;
    for (uint32_t i = 0; i < body->listing->instructions.len; i++) {
        const struct pgo_instruction *instruction = &body->listing->instructions.at[i];
        uint64_t count = body->counts[i];
        if (!instruction->scope || (!count && !body->has_run))
            continue;
        if (!previous || instruction->scope != previous->scope || instruction->line != previous->line ||
            instruction->discriminator != previous->discriminator) {
            previous = NULL;
            account = account_due(body, instruction->scope);
            if (!account)
                continue;
            line = pgo_samples_line(body->arena, account->samples,
                                    pgo_locate(&body->profile->traits, instruction->scope, instruction->line,
                                               instruction->discriminator));
        }
        previous = instruction;
        pgo_accumulate(&account->total, pgo_saturating_multiply(count, instruction->size));
        pgo_line_raise(&body->profile->traits, line, instruction, count);
    }
}

static void add_line_call(const struct pgo_binary *binary, struct pgo_profile *profile,
                          const struct body *caller, const struct pgo_call *call) {
    if (!call->callee->extent->is_entry)
        return;
    const struct pgo_name *callee = pgo_callee_name(binary, call->callee);
    pgo_accumulate(&pgo_profile_samples(profile, callee)->head, call->count);
    const struct pgo_instruction *at = caller ? &caller->listing->instructions.at[call->instruction] : NULL;
    if (at && at->scope)
        add_target(caller, at->scope, pgo_locate(&profile->traits, at->scope, at->line, at->discriminator),
                   callee, call->count);
}

/* Probes: the copies of a probe add up, and so do the probes in a total. */

static void add_probes(struct body *body) {
    PGO_FOREACH (probe, body->listing->probes) {
        if (!pgo_probe_is_readable(probe))
            continue;
        if (probe->is_call && !body->call_probes[probe->instruction])
            body->call_probes[probe->instruction] = 1 + (probe - body->listing->probes.at);
        uint64_t count = body->counts[probe->instruction];
        struct account *account = count || body->has_run ? account_due(body, probe->scope) : NULL;
        if (!account)
            continue;
        struct pgo_location location = {probe->index, probe->discriminator};
        pgo_accumulate(&pgo_samples_line(body->arena, account->samples, location)->count, count);
        pgo_accumulate(&account->total, count);
        if (probe->index == PGO_ENTRY_PROBE && !probe->scope->caller)
            pgo_accumulate(&account->samples->head, count);
    }
}

static void add_probe_call(const struct pgo_binary *binary, const struct body *caller,
                           const struct pgo_call *call) {
    if (!caller || !caller->call_probes || !caller->call_probes[call->instruction])
        return;
    const struct pgo_probe *probe = &caller->listing->probes.at[caller->call_probes[call->instruction] - 1];
    add_target(caller, probe->scope, (struct pgo_location){probe->index, 0},
               pgo_callee_name(binary, call->callee), call->count);
}

/* The finish */

void pgo_raise_lines_to_calls(struct pgo_samples *samples) {
    struct pgo_line *line = samples->lines.at;
    for (uint32_t i = 0; i < samples->targets.len;) {
        while (pgo_location_compare(line->location, samples->targets.at[i].location))
            line++;
        uint64_t calls = 0;
        for (; i < samples->targets.len &&
               !pgo_location_compare(samples->targets.at[i].location, line->location);
             i++)
            pgo_accumulate(&calls, samples->targets.at[i].count);
        line->count = MAX(line->count, calls);
    }
}

/* The totals keep their samples. */
static void drop_inlined_initialisers(struct pgo_samples *samples) {
    PGO_FILTER(inlinee, samples->inlinees, !is_initialiser((*inlinee)->name));
    PGO_FOREACH (inlinee, samples->inlinees)
        drop_inlined_initialisers(*inlinee);
}

static bool is_no_initialiser(struct pgo_function *function, G_GNUC_UNUSED void *context) {
    return !is_initialiser(function->samples.name);
}

void pgo_drop_initialisers(struct pgo_profile *profile) {
    PGO_FOREACH (function, profile->functions)
        drop_inlined_initialisers(&(*function)->samples);
    pgo_profile_filter(profile, is_no_initialiser, NULL);
}

/* The whole job */

struct __attribute__((aligned(64))) workspace {
    struct pgo_arena arena, scratch;
};

/* The listings of one function: a run of the job's `order`. */
struct group {
    uint32_t first, end;
    struct pgo_function *function;
};

struct job {
    bool has_probes;
    struct body *bodies; /* for each listing */
    PGO_VECTOR(struct body *) order;
    PGO_VECTOR(struct group) groups;
    struct workspace *workspaces;
};

static void add_body(const struct job *job, struct body *body) {
    (job->has_probes ? add_probes : add_lines)(body);
    settle_accounts(body);
}

static void list_groups(struct job *job, const struct pgo_execution *execution, struct pgo_profile *profile) {
    const struct pgo_code *code = execution->code;
    for (uint32_t i = 0; i < code->binary->extents.len; i++) {
        if (code->listings[i].instructions.len == 0)
            continue;
        job->bodies[i] =
            (struct body){profile, &code->listings[i], &execution->counts[execution->firsts[i]],
                          execution->has_run[i], .name = pgo_callee_name(code->binary, &code->listings[i])};
        PGO_PUSH(job->order, &job->bodies[i]);
    }
    PGO_SORT_BY_KEY(body, job->order, (*body)->name->id);
    for (uint32_t first = 0, end; first < job->order.len; first = end) {
        for (end = first + 1; end < job->order.len && job->order.at[end]->name == job->order.at[first]->name;)
            end++;
        PGO_PUSH(job->groups, (struct group){first, .end = end});
    }
}

static struct pgo_error *add_groups(void *context, struct pgo_span span, unsigned worker) {
    const struct job *job = context;
    struct workspace *workspace = &job->workspaces[worker];
    for (struct group *group = &job->groups.at[span.first]; group < &job->groups.at[span.end]; group++) {
        for (uint32_t i = group->first; i < group->end; i++) {
            struct body *body = job->order.at[i];
            body->arena = &workspace->arena;
            body->own = &group->function;
            body->accounts = PGO_ARENA_ZEROS(&workspace->scratch, struct account, body->listing->scope_count);
            if (body->listing->probes.len)
                body->call_probes =
                    PGO_ARENA_ZEROS(&workspace->scratch, uint32_t, body->listing->instructions.len);
            add_body(job, body);
        }
    }
    return NULL;
}

static void add_guests_and_calls(const struct job *job, const struct pgo_execution *execution,
                                 struct pgo_profile *profile) {
    const struct pgo_code *code = execution->code;
    PGO_FOREACH (group, job->groups)
        if (group->function)
            pgo_profile_insert(profile, group->function);
    PGO_FOREACH (body, job->order) {
        (*body)->arena = &profile->arena;
        (*body)->own = NULL;
        if ((*body)->has_guests)
            add_body(job, *body);
    }
    PGO_FOREACH (call, execution->calls) {
        const struct body *caller = call->caller ? &job->bodies[call->caller - code->listings] : NULL;
        if (job->has_probes)
            add_probe_call(code->binary, caller, call);
        else
            add_line_call(code->binary, profile, caller, call);
    }
}

struct pgo_error *pgo_attribute(const struct pgo_execution *execution, const struct pgo_parallel *parallel,
                                struct pgo_profile *profile) {
    const struct pgo_binary *binary = execution->code->binary;
    profile->traits.probes = binary->has_probes;
    profile->traits.flow_sensitive = binary->elf.is_flow_sensitive;

    const unsigned workers = pgo_parallel_workers(parallel);
    struct job job = {binary->has_probes, g_new0(struct body, binary->extents.len),
                      .workspaces =
                          g_aligned_alloc0(workers, sizeof(struct workspace), _Alignof(struct workspace))};
    list_groups(&job, execution, profile);
    struct pgo_error *error =
        pgo_parallel_for_spans(parallel, NULL, job.groups.len, FUNCTIONS_PER_TASK, add_groups, &job);
    add_guests_and_calls(&job, execution, profile);
    for (unsigned i = 0; i < workers; i++) {
        pgo_arena_adopt(&profile->arena, &job.workspaces[i].arena);
        pgo_arena_deinit(&job.workspaces[i].scratch);
    }
    g_aligned_free(job.workspaces);
    g_free(job.bodies);
    PGO_FREE(job.order);
    PGO_FREE(job.groups);
    pgo_profile_filter(profile, is_no_initialiser, NULL);
    /* LLVM does this at the top level only. */
    PGO_FOREACH (function, profile->functions)
        pgo_raise_lines_to_calls(&(*function)->samples);
    return error;
}
