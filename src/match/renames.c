#include "match/renames.h"

#include "match/align.h"
#include "match/site_index.h"
#include "match/spelling.h"

#include <math.h>

enum {
    MAX_BUCKET = 48, /* a key that more newcomers share than this identifies none of them */
    MAX_SITE_CALLEES = 8,
    CALLEES_TRIED = 6,
    MAX_SIZE_RATIO = 6,
    CROWD = 2000, /* possible pairs */
    PROPOSALS_PER_TASK = 32,
    SHORT_NAME = 12,     /* words */
    SMALL_FUNCTION = 16, /* sites */
};

/* A pair has to lead each rival for either function by this much. */
static const float MARGIN = 0.02F;
/* The shares of the similarity threshold that remain with another witness. */
static const double WITH_CALLERS = 0.8, WITH_SAME_PATH = 0.6;
static const float RELATED_NAMES = 0.5F;

/* Ways to look newcomers up. The first few are telling, and give few candidates. */
enum key_kind { BY_NAME, BY_FULL, BY_STEM, BY_PATH, BY_LINE, BY_BASE, BY_CHECKSUM, BY_LENGTH, BY_CALLEE };

/* How sure a proposal is. A round settles only the surest, since what they teach may overturn the others. */
enum grade { SAME_NAME, RESPELT_AND_CALLED, CALLED, SAME_PATH, SAME_BODY, UNACCEPTABLE };

struct party {
    const struct pgo_outline *outline;
    struct pgo_spelling spelling;
    uint64_t keys[BY_CALLEE]; /* 0 where it has none */
    /* An orphan's, before what has been learnt was applied: a lesson need not hold for every name. */
    struct pgo_spelling original;
    uint64_t original_keys[BY_CALLEE];
    bool is_paired;
    uint32_t observed_calls; /* of an orphan */
    float best, second;      /* the ranks of its proposals in this round */
};

struct proposal {
    struct party *orphan, *newcomer;
    uint32_t calls; /* that went to the orphan and now go to the newcomer */
    bool is_compared, has_bodies;
    float similarity, coverage;
    uint32_t shared_calls;
    /* Of the names, as of the finder's lesson with this number. */
    uint32_t lesson;
    float likeness;
    bool is_respelling, is_sibling;
    enum grade grade;
    float rank;
};

struct pgo_rename_finder {
    struct pgo_glossary *glossary;
    struct pgo_rename_thresholds thresholds;
    struct pgo_arena arena, respelt;
    struct pgo_respellings *respellings;
    bool is_crowded; /* many orphans may just be in other modules, and resemble a newcomer by chance */
    uint32_t lessons, applied_lessons;
    PGO_VECTOR(struct party) orphans, newcomers;
    GHashTable *party_of_name;
    PGO_VECTOR(struct pgo_posting) index; /* `site` is the number of a newcomer */
    GHashTable *known;                    /* the proposals, as a set */
    PGO_VECTOR(struct proposal *) proposals;
};

/* Keys */

static uint64_t make_key(enum key_kind kind, uint64_t value) {
    return value ? value * 0x9e3779b97f4a7c15 + kind : 0;
}

static uint64_t key_of_words(enum key_kind kind, const uint64_t *first, uint32_t count) {
    return make_key(kind, pgo_words_key((struct pgo_words){first, count}));
}

/* An orphan's keys say what its successor would have. */
static void make_keys(struct party *party, const struct pgo_name *name, uint32_t line) {
    const struct pgo_outline *outline = party->outline;
    struct pgo_words full = party->spelling.full, path = party->spelling.path;
    uint64_t *keys = party->keys;
    keys[BY_NAME] = make_key(BY_NAME, name ? name->hash : 0);
    keys[BY_FULL] = key_of_words(BY_FULL, full.at, full.len);
    keys[BY_STEM] = key_of_words(BY_STEM, full.at, full.len - (full.len && party->spelling.has_suffix));
    keys[BY_PATH] = key_of_words(BY_PATH, path.at, path.len);
    keys[BY_LINE] = make_key(BY_LINE, line);
    keys[BY_BASE] = path.len ? key_of_words(BY_BASE, &path.at[path.len - 1], 1) : 0;
    keys[BY_CHECKSUM] = make_key(BY_CHECKSUM, outline->checksum);
    keys[BY_LENGTH] =
        outline->sites.len
            ? make_key(BY_LENGTH, outline->sites.at[outline->sites.len - 1].location.line_offset + 1ULL)
            : 0;
}

static void respell_orphans(struct pgo_rename_finder *finder) {
    pgo_arena_reset(&finder->respelt);
    PGO_FOREACH (orphan, finder->orphans) {
        if (orphan->is_paired)
            continue;
        orphan->spelling.full =
            pgo_respell_words(finder->respellings, orphan->original.full, &finder->respelt);
        orphan->spelling.path =
            pgo_respell_words(finder->respellings, orphan->original.path, &finder->respelt);
        make_keys(orphan, orphan->outline->trail.likely_name, orphan->outline->trail.successor.line);
    }
}

static bool keys_agree(const struct proposal *proposal, enum key_kind kind) {
    uint64_t key = proposal->newcomer->keys[kind];
    return key && (key == proposal->orphan->keys[kind] || key == proposal->orphan->original_keys[kind]);
}

static void index_newcomers(struct pgo_rename_finder *finder) {
    for (uint32_t i = 0; i < finder->newcomers.len; i++) {
        const struct party *newcomer = &finder->newcomers.at[i];
        for (enum key_kind kind = BY_NAME; kind < BY_CALLEE; kind++)
            PGO_PUSH(finder->index, (struct pgo_posting){newcomer->keys[kind], i});
        PGO_FOREACH (site, newcomer->outline->sites)
            PGO_FOREACH (callee, site->callees)
                PGO_PUSH(finder->index, (struct pgo_posting){make_key(BY_CALLEE, (*callee)->hash), i});
    }
    PGO_SORT(finder->index, pgo_posting_compare);
    const struct pgo_posting *end = finder->index.at + finder->index.len;
    PGO_FILTER(posting, finder->index,
               posting->key && (posting + 1 == end || pgo_posting_compare(posting, posting + 1)));
}

static struct pgo_postings look_up(const struct pgo_rename_finder *finder, uint64_t key) {
    return pgo_postings_between((struct pgo_postings){finder->index.at, finder->index.len}, key, key);
}

/* Proposals */

static guint hash_proposal(const void *key) {
    const struct proposal *proposal = key;
    return g_direct_hash(proposal->orphan) * 31 + g_direct_hash(proposal->newcomer);
}

static gboolean same_proposal(const void *left, const void *right) {
    const struct proposal *a = left, *b = right;
    return a->orphan == b->orphan && a->newcomer == b->newcomer;
}

static struct proposal *propose(struct pgo_rename_finder *finder, struct party *orphan,
                                struct party *newcomer) {
    const struct proposal wanted = {.orphan = orphan, .newcomer = newcomer};
    struct proposal *proposal = g_hash_table_lookup(finder->known, &wanted);
    if (!proposal) {
        proposal = pgo_arena_copy(&finder->arena, &wanted, sizeof wanted);
        g_hash_table_add(finder->known, proposal);
        PGO_PUSH(finder->proposals, proposal);
    }
    return proposal;
}

static void propose_by_key(struct pgo_rename_finder *finder, struct party *orphan, uint64_t key) {
    struct pgo_postings bucket = look_up(finder, key);
    for (uint32_t i = 0; bucket.len <= MAX_BUCKET && i < bucket.len; i++)
        if (!finder->newcomers.at[bucket.at[i].site].is_paired)
            propose(finder, orphan, &finder->newcomers.at[bucket.at[i].site]);
}

static void propose_by_callees(struct pgo_rename_finder *finder, struct party *orphan) {
    unsigned tried = 0;
    PGO_FOREACH (site, orphan->outline->sites) {
        const struct pgo_name *callee =
            site->callees.len ? finder->glossary->successors[site->callees.at[0]->id] : NULL;
        uint64_t key = make_key(BY_CALLEE, callee ? callee->hash : 0);
        uint32_t callers = look_up(finder, key).len;
        if (callers && callers <= MAX_BUCKET && tried++ < CALLEES_TRIED)
            propose_by_key(finder, orphan, key);
    }
}

static void propose_all(struct pgo_rename_finder *finder, bool widely) {
    PGO_FOREACH (orphan, finder->orphans) {
        if (orphan->is_paired || (widely && !orphan->outline->is_profiled))
            continue;
        for (enum key_kind kind = widely ? BY_BASE : BY_NAME; kind < (widely ? BY_CALLEE : BY_BASE); kind++) {
            propose_by_key(finder, orphan, orphan->keys[kind]);
            if (orphan->original_keys[kind] != orphan->keys[kind])
                propose_by_key(finder, orphan, orphan->original_keys[kind]);
        }
        if (widely)
            propose_by_callees(finder, orphan);
    }
}

void pgo_rename_finder_observe(struct pgo_rename_finder *finder, const struct pgo_site *old,
                               const struct pgo_site *new) {
    for (uint32_t i = 0; i < MIN(old->callees.len, (uint32_t)MAX_SITE_CALLEES); i++) {
        if (finder->glossary->successors[old->callees.at[i]->id] || !new || new->callees.len == 0)
            continue;
        struct party *orphan = g_hash_table_lookup(finder->party_of_name, old->callees.at[i]);
        orphan->observed_calls++;
        for (uint32_t k = 0; k < MIN(new->callees.len, (uint32_t)MAX_SITE_CALLEES); k++)
            if (finder->glossary->is_newcomer[new->callees.at[k]->id])
                propose(finder, orphan, g_hash_table_lookup(finder->party_of_name, new->callees.at[k]))
                    ->calls++;
    }
}

/* Judgement */

static void compare_bodies(const struct pgo_rename_finder *finder, struct proposal *proposal) {
    const struct pgo_couple couple = {finder->glossary, proposal->orphan->outline,
                                      proposal->newcomer->outline};
    uint32_t a = couple.old->sites.len, b = couple.new->sites.len;
    proposal->is_compared = true;
    proposal->has_bodies = a && b;
    if (!proposal->has_bodies || (MAX(a, b) > SMALL_FUNCTION && MAX(a, b) > MAX_SIZE_RATIO * MIN(a, b)))
        return;
    PGO_GUARD(pgo_alignment_deinit) struct pgo_alignment alignment;
    pgo_alignment_init(&alignment, &couple);
    proposal->similarity = alignment.similarity;
    proposal->coverage = alignment.coverage;
    proposal->shared_calls = alignment.shared_calls;
}

/* Constructors and destructors have variants that demangle alike. */
static bool end_alike(const struct pgo_name *a, const struct pgo_name *b) {
    enum { VARIANT_AND_PARAMETERS = sizeof "C2Ev" - 1 };
    return MIN(a->len, b->len) >= VARIANT_AND_PARAMETERS &&
           strcmp(a->text + a->len - VARIANT_AND_PARAMETERS, b->text + b->len - VARIANT_AND_PARAMETERS) == 0;
}

static void compare_names(const struct pgo_rename_finder *finder, struct proposal *proposal) {
    const struct pgo_spelling *old = &proposal->orphan->spelling, *new = &proposal->newcomer->spelling;
    const struct pgo_spelling *original = &proposal->orphan->original;
    proposal->likeness = pgo_words_likeness(old->full, new->full);
    proposal->is_respelling = pgo_is_respelling(finder->respellings, original->full, new->full);
    /* The instances of a template all look alike, and most never run. */
    proposal->is_sibling = old->instance.len && new->instance.len &&
                           !pgo_is_respelling(finder->respellings, original->instance, new->instance);
}

static float share_of_callers(const struct proposal *proposal) {
    return (float)proposal->calls / (float)MAX(proposal->orphan->observed_calls, 1);
}

static bool is_by_source(const struct proposal *proposal) {
    return keys_agree(proposal, BY_NAME) ||
           (!proposal->is_sibling &&
            pgo_outline_is_at(proposal->newcomer->outline, proposal->orphan->outline->trail.successor));
}

/* Whether the body has enough to it that no other function would resemble it by chance. */
static bool is_distinctive(const struct pgo_rename_finder *finder, const struct proposal *proposal) {
    const struct pgo_rename_thresholds *wanted = &finder->thresholds;
    int factor = finder->is_crowded ? 2 : 1;
    /* Probes are numbered without gaps, so without its calls a function has no shape but its checksum. */
    bool has_shape = !finder->glossary->new->probes || keys_agree(proposal, BY_CHECKSUM);
    return (int)proposal->shared_calls >= factor * wanted->calls ||
           (has_shape && (int)proposal->orphan->outline->sites.len >= factor * wanted->sites &&
            100 * proposal->similarity >= (100 + wanted->similarity) / 2);
}

/* A static function ends with a hash of its module's path. If no newcomer does, that module was not given. */
static bool may_be_elsewhere(const struct pgo_rename_finder *finder, const struct party *orphan) {
    struct pgo_words full = orphan->spelling.full;
    return strcmp(orphan->outline->name->text, "main") == 0 ||
           (finder->is_crowded && orphan->spelling.has_suffix && full.len &&
            !pgo_is_new_word(finder->respellings, full.at[full.len - 1]));
}

static enum grade grade_by_callers(const struct pgo_rename_finder *finder, const struct proposal *proposal) {
    bool same_path = keys_agree(proposal, BY_PATH);
    if (same_path && proposal->is_respelling)
        return RESPELT_AND_CALLED;
    if (same_path)
        return CALLED;
    /* A call may also have been replaced by one to quite another function. */
    bool is_unrelated =
        MIN(proposal->orphan->spelling.full.len, proposal->newcomer->spelling.full.len) > SHORT_NAME &&
        proposal->likeness < RELATED_NAMES;
    bool fits = proposal->has_bodies
                    ? 100 * proposal->coverage >= WITH_CALLERS * finder->thresholds.similarity
                    : proposal->newcomer->outline->is_defined || proposal->is_respelling;
    if (!fits || proposal->orphan->outline->trail.is_deleted ||
        (is_unrelated && !is_distinctive(finder, proposal)))
        return UNACCEPTABLE;
    return proposal->is_respelling ? RESPELT_AND_CALLED : CALLED;
}

static enum grade grade(const struct pgo_rename_finder *finder, const struct proposal *proposal) {
    if (is_by_source(proposal) || keys_agree(proposal, BY_FULL))
        return SAME_NAME;
    if (share_of_callers(proposal) >= 0.5F)
        return grade_by_callers(finder, proposal);
    if (!proposal->has_bodies)
        return keys_agree(proposal, BY_STEM) ? SAME_PATH : UNACCEPTABLE;
    double similarity = 100 * proposal->similarity, wanted = finder->thresholds.similarity;
    if (proposal->is_sibling)
        return UNACCEPTABLE;
    if (keys_agree(proposal, BY_PATH))
        return similarity >= WITH_SAME_PATH * wanted ? SAME_PATH : UNACCEPTABLE;
    if (may_be_elsewhere(finder, proposal->orphan))
        return UNACCEPTABLE;
    bool has_rare_checksum = !finder->is_crowded && keys_agree(proposal, BY_CHECKSUM) &&
                             look_up(finder, proposal->newcomer->keys[BY_CHECKSUM]).len <= MAX_BUCKET;
    bool is_telling = has_rare_checksum || (keys_agree(proposal, BY_BASE) && proposal->is_respelling) ||
                      is_distinctive(finder, proposal);
    return is_telling && similarity >= wanted && !proposal->orphan->outline->trail.is_deleted ? SAME_BODY
                                                                                              : UNACCEPTABLE;
}

static float rank(const struct proposal *proposal) {
    int agreements = 4 * is_by_source(proposal) + 2 * keys_agree(proposal, BY_PATH) +
                     keys_agree(proposal, BY_FULL) + keys_agree(proposal, BY_STEM) +
                     keys_agree(proposal, BY_BASE) + keys_agree(proposal, BY_CHECKSUM);
    return 1 + (float)agreements + 2 * proposal->likeness + 3 * share_of_callers(proposal) +
           3 * proposal->similarity +
           (end_alike(proposal->orphan->outline->name, proposal->newcomer->outline->name) ? 2 * MARGIN : 0);
}

static struct pgo_error *weigh(void *context, struct pgo_span span, G_GNUC_UNUSED unsigned worker) {
    const struct pgo_rename_finder *finder = context;
    for (size_t i = span.first; i < span.end; i++) {
        struct proposal *proposal = finder->proposals.at[i];
        if (!proposal->is_compared || proposal->lesson != finder->lessons)
            compare_names(finder, proposal);
        proposal->lesson = finder->lessons;
        if (!proposal->is_compared)
            compare_bodies(finder, proposal);
        proposal->grade = grade(finder, proposal);
        proposal->rank = proposal->grade == UNACCEPTABLE ? 0 : rank(proposal);
    }
    return NULL;
}

static void note_rank(struct party *party, float value) {
    party->second = fmaxf(party->second, fminf(party->best, value));
    party->best = fmaxf(party->best, value);
}

static bool is_clear_favourite(const struct proposal *proposal) {
    const struct party *a = proposal->orphan, *b = proposal->newcomer;
    return proposal->rank == a->best && proposal->rank == b->best &&
           proposal->rank - fmaxf(a->second, b->second) > MARGIN;
}

static void accept(struct pgo_rename_finder *finder, const struct proposal *proposal, pgo_renames *found) {
    struct party *orphan = proposal->orphan, *newcomer = proposal->newcomer;
    orphan->is_paired = newcomer->is_paired = true;
    finder->glossary->successors[orphan->outline->name->id] = newcomer->outline->name;
    finder->glossary->is_newcomer[newcomer->outline->name->id] = false;
    finder->lessons +=
        pgo_respellings_learn(finder->respellings, orphan->original.full, newcomer->spelling.full);
    PGO_PUSH(*found, (struct pgo_rename){orphan->outline, newcomer->outline});
}

static void settle(struct pgo_rename_finder *finder, const struct pgo_parallel *parallel,
                   pgo_renames *found) {
    PGO_FILTER(proposal, finder->proposals,
               !(*proposal)->orphan->is_paired && !(*proposal)->newcomer->is_paired);
    pgo_parallel_for_spans(parallel, "comparing functions", finder->proposals.len, PROPOSALS_PER_TASK, weigh,
                           finder);
    PGO_FOREACH (proposal, finder->proposals) {
        struct party *orphan = (*proposal)->orphan, *newcomer = (*proposal)->newcomer;
        orphan->best = orphan->second = newcomer->best = newcomer->second = 0;
    }
    PGO_FOREACH (proposal, finder->proposals) {
        note_rank((*proposal)->orphan, (*proposal)->rank);
        note_rank((*proposal)->newcomer, (*proposal)->rank);
    }
    enum grade surest = SAME_BODY;
    PGO_FOREACH (proposal, finder->proposals)
        if (is_clear_favourite(*proposal))
            surest = MIN(surest, (*proposal)->grade);
    PGO_FOREACH (proposal, finder->proposals)
        if (is_clear_favourite(*proposal) && (*proposal)->grade == surest)
            accept(finder, *proposal, found);
}

void pgo_rename_finder_next(struct pgo_rename_finder *finder, const struct pgo_parallel *parallel,
                            pgo_renames *found) {
    found->len = 0;
    if (finder->applied_lessons != finder->lessons)
        respell_orphans(finder);
    finder->applied_lessons = finder->lessons;
    /* Comparing bodies at large is dear, so it waits until names and callers have nothing more to say. */
    for (int widely = 0; widely <= 1 && found->len == 0; widely++) {
        propose_all(finder, widely);
        settle(finder, parallel, found);
    }
}

static struct party make_party(struct pgo_rename_finder *finder, const struct pgo_outline *outline,
                               const struct pgo_name *name, uint32_t line) {
    struct party party = {.outline = outline, .spelling = pgo_spelling_of(outline->name, &finder->arena)};
    make_keys(&party, name, line);
    party.original = party.spelling;
    memcpy(party.original_keys, party.keys, sizeof party.keys);
    return party;
}

static void enrol(struct pgo_rename_finder *finder, struct party *party, bool is_new) {
    g_hash_table_insert(finder->party_of_name, (void *)party->outline->name, party);
    pgo_respellings_note(finder->respellings, party->spelling.full, is_new);
}

struct pgo_rename_finder *pgo_rename_finder_create(struct pgo_glossary *glossary,
                                                   const struct pgo_outlines *old,
                                                   struct pgo_rename_thresholds thresholds) {
    struct pgo_rename_finder *finder = g_new(struct pgo_rename_finder, 1);
    *finder = (struct pgo_rename_finder){.glossary = glossary,
                                         .thresholds = thresholds,
                                         .respellings = pgo_respellings_create(),
                                         .party_of_name = g_hash_table_new(NULL, NULL),
                                         .known = g_hash_table_new(hash_proposal, same_proposal)};
    PGO_FOREACH (outline, old->all)
        if (!glossary->successors[(*outline)->name->id])
            PGO_PUSH(finder->orphans, make_party(finder, *outline, (*outline)->trail.likely_name,
                                                 (*outline)->trail.successor.line));
    PGO_FOREACH (outline, glossary->new->all)
        if (finder->orphans.len && glossary->is_newcomer[(*outline)->name->id])
            PGO_PUSH(finder->newcomers,
                     make_party(finder, *outline, (*outline)->name, (*outline)->declaration.line));
    PGO_FOREACH (party, finder->orphans)
        enrol(finder, party, false);
    PGO_FOREACH (party, finder->newcomers)
        enrol(finder, party, true);
    finder->is_crowded =
        !glossary->new->is_optimised && (size_t)finder->orphans.len * finder->newcomers.len > CROWD;
    index_newcomers(finder);
    return finder;
}

void pgo_rename_finder_destroy(struct pgo_rename_finder *finder) {
    if (!finder)
        return;
    pgo_respellings_destroy(finder->respellings);
    g_hash_table_unref(finder->party_of_name);
    g_hash_table_unref(finder->known);
    PGO_FREE(finder->orphans);
    PGO_FREE(finder->newcomers);
    PGO_FREE(finder->index);
    PGO_FREE(finder->proposals);
    pgo_arena_deinit(&finder->arena);
    pgo_arena_deinit(&finder->respelt);
    g_free(finder);
}
