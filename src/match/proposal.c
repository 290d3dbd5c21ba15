#include "match/proposal.h"

#include "match/align.h"

enum {
    MAX_SIZE_RATIO = 6,
    SHORT_NAME = 12,     /* words */
    SMALL_FUNCTION = 16, /* sites */
};

/* The shares of the similarity threshold that remain with another witness. */
static const double WITH_CALLERS = 0.8, WITH_SAME_PATH = 0.6;
/* Each instance of a template may have only some of its code. */
static const double AS_CO_HEIR = 0.3;
static const float RELATED_NAMES = 0.5F;

static bool keys_agree(const struct pgo_proposal *proposal, enum pgo_key_kind kind) {
    uint64_t key = proposal->newcomer->keys[kind];
    return key && (key == proposal->orphan->keys[kind] || key == proposal->orphan->original_keys[kind]);
}

static void compare_bodies(const struct pgo_roster *roster, struct pgo_proposal *proposal) {
    const struct pgo_couple couple = {roster->glossary, proposal->orphan->outline,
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

static void compare_names(const struct pgo_roster *roster, struct pgo_proposal *proposal) {
    const struct pgo_spelling *old = &proposal->orphan->spelling, *new = &proposal->newcomer->spelling;
    const struct pgo_spelling *original = &proposal->orphan->original;
    proposal->likeness = pgo_words_likeness(old->full, new->full);
    proposal->is_respelling = pgo_is_respelling(roster->respellings, original->full, new->full);
    /* The instances of a template all look alike, and most never run. */
    proposal->is_sibling = old->instance.len && new->instance.len &&
                           !pgo_is_respelling(roster->respellings, original->instance, new->instance);
}

static float share_of_callers(const struct pgo_proposal *proposal) {
    return (float)proposal->calls / (float)MAX(proposal->orphan->observed_calls, 1);
}

static bool is_by_source(const struct pgo_proposal *proposal) {
    return keys_agree(proposal, PGO_BY_NAME) ||
           (!proposal->is_sibling &&
            pgo_outline_is_at(proposal->newcomer->outline, proposal->orphan->outline->trail.successor));
}

/* Probes are numbered without gaps, so without its calls a function has no shape but its checksum. */
static bool shapes_compare(const struct pgo_roster *roster, const struct pgo_proposal *proposal) {
    return !roster->glossary->new->probes || keys_agree(proposal, PGO_BY_CHECKSUM);
}

/* Whether the body has enough to it that no other function would resemble it by chance. */
static bool is_distinctive(const struct pgo_roster *roster, const struct pgo_rename_thresholds *wanted,
                           const struct pgo_proposal *proposal) {
    int factor = roster->is_crowded ? 2 : 1;
    return (int)proposal->shared_calls >= factor * wanted->calls ||
           (shapes_compare(roster, proposal) &&
            (int)proposal->orphan->outline->sites.len >= factor * wanted->sites &&
            100 * proposal->similarity >= (100 + wanted->similarity) / 2);
}

/* A static function ends with a hash of its module's path. If no newcomer does, that module was not given. */
static bool may_be_elsewhere(const struct pgo_roster *roster, const struct pgo_party *orphan) {
    struct pgo_words full = orphan->spelling.full;
    return strcmp(orphan->outline->name->text, "main") == 0 ||
           (roster->is_crowded && orphan->spelling.has_suffix && full.len &&
            !pgo_is_new_word(roster->respellings, full.at[full.len - 1]));
}

/* An inlinee belongs to the modules of its callers, so if none of those was given, its name may well stand.
 */
static bool is_inlined_elsewhere(const struct pgo_roster *roster, const struct pgo_party *orphan) {
    return !roster->glossary->new->is_optimised && orphan->outline->is_profiled &&
           !orphan->outline->stands_alone && orphan->observed_calls == 0;
}

static enum pgo_grade grade_by_callers(const struct pgo_roster *roster,
                                       const struct pgo_rename_thresholds *wanted,
                                       const struct pgo_proposal *proposal) {
    bool same_path = keys_agree(proposal, PGO_BY_PATH);
    if (same_path && proposal->is_respelling)
        return PGO_GRADE_RESPELT_AND_CALLED;
    if (same_path)
        return PGO_GRADE_CALLED;
    /* A call may also have been replaced by one to quite another function. */
    bool is_unrelated =
        MIN(proposal->orphan->spelling.full.len, proposal->newcomer->spelling.full.len) > SHORT_NAME &&
        proposal->likeness < RELATED_NAMES;
    bool fits = proposal->has_bodies ? 100 * proposal->coverage >= WITH_CALLERS * wanted->similarity
                                     : proposal->newcomer->outline->is_defined || proposal->is_respelling;
    bool is_unproven = proposal->has_bodies && !shapes_compare(roster, proposal) &&
                       proposal->shared_calls == 0 && !keys_agree(proposal, PGO_BY_BASE);
    if (!fits || is_unproven || proposal->orphan->outline->trail.is_deleted ||
        (is_unrelated && !is_distinctive(roster, wanted, proposal)))
        return PGO_GRADE_UNACCEPTABLE;
    return proposal->is_respelling ? PGO_GRADE_RESPELT_AND_CALLED : PGO_GRADE_CALLED;
}

static enum pgo_grade grade(const struct pgo_roster *roster, const struct pgo_rename_thresholds *wanted,
                            const struct pgo_proposal *proposal) {
    if (is_by_source(proposal))
        return PGO_GRADE_SAME_NAME;
    if (is_inlined_elsewhere(roster, proposal->orphan))
        return PGO_GRADE_UNACCEPTABLE;
    if (keys_agree(proposal, PGO_BY_FULL))
        return PGO_GRADE_SAME_NAME;
    if (share_of_callers(proposal) >= 0.5F)
        return grade_by_callers(roster, wanted, proposal);
    if (!proposal->has_bodies)
        return keys_agree(proposal, PGO_BY_STEM) ? PGO_GRADE_SAME_PATH : PGO_GRADE_UNACCEPTABLE;
    double similarity = 100 * proposal->similarity;
    if (proposal->is_sibling)
        return PGO_GRADE_UNACCEPTABLE;
    if (keys_agree(proposal, PGO_BY_PATH))
        return similarity >= WITH_SAME_PATH * wanted->similarity ? PGO_GRADE_SAME_PATH
                                                                 : PGO_GRADE_UNACCEPTABLE;
    if (may_be_elsewhere(roster, proposal->orphan))
        return PGO_GRADE_UNACCEPTABLE;
    bool has_rare_checksum = !roster->is_crowded && keys_agree(proposal, PGO_BY_CHECKSUM) &&
                             pgo_roster_look_up(roster, proposal->newcomer->keys[PGO_BY_CHECKSUM]).len;
    bool is_telling = has_rare_checksum || (keys_agree(proposal, PGO_BY_BASE) && proposal->is_respelling) ||
                      is_distinctive(roster, wanted, proposal);
    return is_telling && similarity >= wanted->similarity && !proposal->orphan->outline->trail.is_deleted
               ? PGO_GRADE_SAME_BODY
               : PGO_GRADE_UNACCEPTABLE;
}

static float rank(const struct pgo_proposal *proposal) {
    int agreements = 4 * is_by_source(proposal) + 2 * keys_agree(proposal, PGO_BY_PATH) +
                     keys_agree(proposal, PGO_BY_FULL) + keys_agree(proposal, PGO_BY_STEM) +
                     keys_agree(proposal, PGO_BY_BASE) + keys_agree(proposal, PGO_BY_CHECKSUM);
    return 1 + (float)agreements + 2 * proposal->likeness + 3 * share_of_callers(proposal) +
           3 * proposal->similarity +
           (end_alike(proposal->orphan->outline->name, proposal->newcomer->outline->name)
                ? 2 * PGO_RANK_MARGIN
                : 0);
}

void pgo_proposal_weigh(struct pgo_proposal *proposal, const struct pgo_roster *roster,
                        const struct pgo_rename_thresholds *wanted) {
    if (!proposal->is_compared || proposal->lesson != roster->lessons)
        compare_names(roster, proposal);
    proposal->lesson = roster->lessons;
    if (!proposal->is_compared)
        compare_bodies(roster, proposal);
    proposal->grade = grade(roster, wanted, proposal);
    proposal->rank = proposal->grade == PGO_GRADE_UNACCEPTABLE ? 0 : rank(proposal);
}

bool pgo_has_same_body(const struct pgo_couple *couple, const struct pgo_rename_thresholds *wanted) {
    PGO_GUARD(pgo_alignment_deinit) struct pgo_alignment alignment;
    pgo_alignment_init(&alignment, couple);
    bool is_telling = (int)alignment.shared_calls >= wanted->calls ||
                      (couple->glossary->new->probes ? couple->old->checksum == couple->new->checksum
                                                     : (int)couple->old->sites.len >= wanted->sites);
    return is_telling && 100 * alignment.similarity >= wanted->similarity;
}

bool pgo_proposal_is_co_heir(const struct pgo_proposal *proposal,
                             const struct pgo_rename_thresholds *wanted) {
    return proposal->calls && proposal->orphan->outline->is_profiled && keys_agree(proposal, PGO_BY_PATH) &&
           100 * proposal->coverage >= AS_CO_HEIR * wanted->similarity;
}
