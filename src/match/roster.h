/* The functions that may have been renamed, and the keys by which each finds the other. Orphans are the old
 * functions whose names are gone; newcomers are the new ones that have no past. */
#pragma once

#include "match/affinity.h"
#include "match/site_index.h"
#include "match/spelling.h"

/* Ways to look newcomers up. The first few are telling, and give few candidates. */
enum pgo_key_kind {
    PGO_BY_NAME,
    PGO_BY_FULL,
    PGO_BY_STEM,
    PGO_BY_PATH,
    PGO_BY_LINE,
    PGO_BY_BASE,
    PGO_BY_CHECKSUM,
    PGO_BY_LENGTH,
    PGO_BY_CALLEE
};

struct pgo_party {
    const struct pgo_outline *outline;
    struct pgo_spelling spelling;
    uint64_t keys[PGO_BY_CALLEE]; /* 0 where it has none; an orphan's are those its successor would have */
    /* An orphan's, before what has been learnt was applied: a lesson need not hold for every name. */
    struct pgo_spelling original;
    uint64_t original_keys[PGO_BY_CALLEE];
    bool is_paired;
    uint32_t observed_calls; /* of an orphan */
    float best, second;      /* the ranks of its proposals in this round */
};

struct pgo_roster {
    struct pgo_glossary *glossary; /* borrowed */
    PGO_VECTOR(struct pgo_party) orphans, newcomers;
    struct pgo_respellings *respellings;
    uint32_t lessons; /* how often the respellings have changed */
    bool is_crowded;  /* many orphans may just be in other modules, and resemble a newcomer by chance */
    /* Private. */
    uint32_t applied_lessons;
    GHashTable *by_name;
    PGO_VECTOR(struct pgo_posting) index;
    struct pgo_arena arena, respelt;
};

void pgo_roster_init(struct pgo_roster *roster, struct pgo_glossary *glossary, const struct pgo_outlines *old,
                     const struct pgo_parallel *parallel);
void pgo_roster_deinit(struct pgo_roster *roster);

/* `name` is that of an orphan or a newcomer. */
struct pgo_party *pgo_roster_find(const struct pgo_roster *roster, const struct pgo_name *name);

/* The newcomers that have this key, with their indices in `site`. None if they are too many to tell apart. */
struct pgo_postings pgo_roster_look_up(const struct pgo_roster *roster, uint64_t key);

/* The same for those that call `callee`, which may be NULL. */
struct pgo_postings pgo_roster_callers(const struct pgo_roster *roster, const struct pgo_name *callee);

/* Enters the pair in the glossary, and learns from its names. */
void pgo_roster_pair(struct pgo_roster *roster, struct pgo_party *orphan, struct pgo_party *newcomer);

/* Enters the newcomer as one of several that the orphan has become, which teaches nothing. */
void pgo_roster_add_heir(struct pgo_roster *roster, struct pgo_party *orphan, struct pgo_party *newcomer);

/* Applies what has been learnt to the spellings and keys of the orphans that are left. */
void pgo_roster_respell(struct pgo_roster *roster);
