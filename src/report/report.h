/* A profile, or the change between two, as one HTML file that needs nothing else. */
#pragma once

#include "refresh/refresh.h"
#include "report/sources.h"

#include <jansson.h>

enum pgo_name_form { PGO_NAME_BRIEF, PGO_NAME_FULL, PGO_NAME_SYMBOL, PGO_NAME_FORMS };

struct pgo_report {
    const struct pgo_profile *given[PGO_SIDES];  /* PGO_BASE is NULL if there is only one */
    const struct pgo_profile *fitted[PGO_SIDES]; /* those, refreshed for `source.binary`; NULL without it */
    const struct pgo_outlines *code[PGO_SIDES];  /* what each of those needed of the binary */
    const struct pgo_refreshed *fit;             /* what made the fitted PGO_TEST */
    const struct pgo_refreshed *staleness;       /* of PGO_TEST; NULL if it was not checked */
    bool has_lines;                              /* false if there are only views of BOLT's profiles */
    const json_t *facts;                         /* what `check` and `diff` say: see page/data.js */
    /* Each form is one line of UTF-8, which the report frees. Threads call it at once. */
    void (*spell)(const struct pgo_name *name, char *forms[PGO_NAME_FORMS]);
    struct pgo_source_options source;
    struct pgo_parallel parallel;
};

struct pgo_report_outcome {
    uint32_t functions; /* in the table */
    uint32_t files, files_found;
};

/* Replaces `path` whole or not at all. */
struct pgo_error *pgo_report_write(const struct pgo_report *report, const char *path,
                                   struct pgo_report_outcome *ret);
