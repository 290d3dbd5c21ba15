/* Outlines: what is known of each source-level function of a program, in the terms that the matcher compares.
 *
 * A profile, LLVM IR and machine code each yield them, by reporting marks. All copies of a function, inlined
 * or not, make one outline. */
#pragma once

#include "base/guard.h"
#include "base/parallel.h"
#include "cfg/cfg.h"
#include "profile/profile.h"

#define PGO_NO_SITE UINT32_MAX

enum pgo_site_kind {
    PGO_SITE_UNKNOWN, /* a profile shows only the calls that were sampled or inlined */
    PGO_SITE_PLAIN,
    PGO_SITE_CALL,
    PGO_SITE_INDIRECT_CALL,
};

/* A place in the source, as debug information gives it. */
struct pgo_spot {
    const struct pgo_name *file; /* NULL unless files were asked for */
    uint32_t line;               /* 0 if not known */
    uint32_t column;             /* 0 if not known */
};

/* A function of the new source, which is known by where it is declared rather than by its linkage name. */
struct pgo_declared {
    uint32_t line;                     /* 0 if there is no such function */
    const struct pgo_name *identifier; /* NULL if it has none, like a lambda */
};

/* What a diff of the sources says about a site of the old code. */
enum pgo_site_trail {
    PGO_TRAIL_UNKNOWN,
    PGO_TRAIL_FOLLOWED, /* its spots have been changed to those of the new source */
    PGO_TRAIL_STRAYED,  /* the same, but they are in another function: `host` */
    PGO_TRAIL_GONE,
};

/* A location at which a profile can have a count. */
struct pgo_site {
    struct pgo_location location;
    enum pgo_site_kind kind;
    /* From the CFG: another site that runs just as often as this one or, unless `equals_bound`, at least as
     * often. PGO_NO_SITE if none is known. */
    uint32_t bound;
    bool equals_bound;
    bool starts_block;
    bool is_compiled; /* code has marked it, and not only a profile */
    bool has_count;
    uint64_t count;
    uint64_t columns; /* a fingerprint: bit (column % 64) for each spot */
    struct {
        const struct pgo_name **at;
        uint32_t len;
    } callees;
    struct {
        struct pgo_spot *at;
        uint32_t len;
    } spots; /* sorted by line and column */
    enum pgo_site_trail trail;
    const struct pgo_declared *host;
};

struct pgo_outline {
    const struct pgo_name *name;
    struct pgo_spot declaration; /* its line is the one that line offsets count from */
    uint64_t checksum;           /* of the CFG, with probes; otherwise 0 */
    bool is_defined;             /* false if the program only refers to the function */
    bool stands_alone;           /* it has a body of its own, and not only inlined copies */
    bool is_profiled;            /* a profile has records of it, or calls from it */
    bool is_compiled;            /* code has marked it */
    bool has_other_versions;     /* it was also defined with another checksum */
    /* What a diff of the sources says about an old function. */
    struct {
        struct pgo_declared successor;
        const struct pgo_name *likely_name; /* its name with renamed identifiers replaced, if that differs */
        bool is_deleted;
        bool has_new_mangling; /* which only a build can tell */
    } trail;
    PGO_VECTOR(struct pgo_site) sites;       /* by location; filled by pgo_outlines_finish() */
    struct pgo_note *first_note, *last_note; /* private */
};

/* The outlines of one program. One thread builds them; then threads may share them. */
struct pgo_outlines {
    struct pgo_names *names; /* borrowed */
    bool probes;             /* locations are probes, not lines */
    bool flow_sensitive;     /* a line's discriminator is the low 8 bits of DWARF's, not its first field */
    bool is_optimised;       /* some are of machine code, which lacks sites that the compiler will look for */
    PGO_VECTOR(struct pgo_outline *) all; /* sorted by name once finished */
    /* Private. */
    GHashTable *by_name;
    struct pgo_note **recent_notes;
    struct pgo_arena arena, notes;
};

struct pgo_outlines *pgo_outlines_create(struct pgo_names *names, bool probes, bool flow_sensitive);
void pgo_outlines_destroy(struct pgo_outlines *outlines);
PGO_DEFINE_OWNED(pgo_outlines)

/* NULL if the program neither defines the function nor refers to it. */
struct pgo_outline *pgo_outlines_find(const struct pgo_outlines *outlines, const struct pgo_name *name);

/* Finds the outline, or adds one that is not yet defined. Names are spelt as in a profile. */
struct pgo_outline *pgo_outlines_refer(struct pgo_outlines *outlines, const struct pgo_name *name);

/* The same, and defines it. The first definition that knows them gives the declaration and the checksum. */
struct pgo_outline *pgo_outlines_define(struct pgo_outlines *outlines, const struct pgo_name *name,
                                        struct pgo_spot declaration, uint64_t checksum);

/* What one instruction, probe or inlined call says about a site. A site may get any number of marks.
 * With probes, an instruction marks the probe of its block, and a call marks its own. */
struct pgo_mark {
    struct pgo_outline *function;
    uint32_t copy; /* tells the copies of functions in one body apart: dense, from 0 */
    uint32_t block;
    struct pgo_location location;
    enum pgo_site_kind kind;
    struct pgo_spot spot;
    const struct pgo_name *callee; /* of a direct call, if known */
};

typedef PGO_VECTOR(struct pgo_mark) pgo_marks;

/* Adds one compiled function. The marks are in the order of the blocks, and of the code within each. */
void pgo_outlines_add_body(struct pgo_outlines *outlines, const struct pgo_cfg *cfg, pgo_marks marks);

/* Adds a profile's records of a function: its own, its inlinees', and the calls of its context.
 * Records whose checksum is not the outline's are of another version of the code, and are left out. */
void pgo_outlines_add_profiled(struct pgo_outlines *outlines, const struct pgo_function *function);

/* The part of a profile's location that a site stands for: the rest tells late copies of its code apart. */
static inline struct pgo_location pgo_site_location(const struct pgo_outlines *outlines,
                                                    struct pgo_location location) {
    if (outlines->probes || outlines->flow_sensitive)
        location.discriminator &= outlines->probes ? 0 : UINT8_MAX;
    return location;
}

/* Adds all that has been added to `part`, which may then only be destroyed. So threads can share the work. */
void pgo_outlines_absorb(struct pgo_outlines *outlines, struct pgo_outlines *part);

/* Makes the sites. Nothing may be added afterwards. */
void pgo_outlines_finish(struct pgo_outlines *outlines, const struct pgo_parallel *parallel);

int pgo_spot_compare(const void *left, const void *right);

/* Code that was merged from several lines gets line 0. This is the offset of that line. */
uint32_t pgo_line_zero(const struct pgo_outline *outline);

/* Where in `function` the first line of a site that has been followed into the new source now lies. */
struct pgo_location pgo_site_along_trail(const struct pgo_site *site, const struct pgo_outline *function);

bool pgo_outline_has_strays(const struct pgo_outline *outline);

bool pgo_outline_is_at(const struct pgo_outline *outline, struct pgo_declared landmark);

/* The index of the site at `location`, or PGO_NO_SITE. */
uint32_t pgo_outline_site_at(const struct pgo_outline *outline, struct pgo_location location);

/* The same, and quicker if the site is close to the index `guess`, which may be out of range. */
uint32_t pgo_outline_site_near(const struct pgo_outline *outline, struct pgo_location location,
                               uint32_t guess);
