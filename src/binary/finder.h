/* Looks for ELF files on this machine: by path, in the stores that go by build id, and through the folders
 * that the user named. Nothing is fetched from a network. Threads may share a finder. */
#pragma once

#include "binary/elf.h"

struct pgo_finder;

/* `folders` are the user's, then NULL; the list itself may be NULL. Fails if one does not exist. */
struct pgo_error *pgo_finder_create(const char *const *folders, struct pgo_finder **ret);
void pgo_finder_destroy(struct pgo_finder *finder);
PGO_DEFINE_OWNED(pgo_finder)

enum pgo_verdict {
    PGO_FILE_FITS,
    PGO_FILE_LACKS, /* it does not have what is wanted */
    PGO_FILE_OF_OTHER_BUILD,
};

struct pgo_query {
    struct pgo_build_id id;   /* if it is known, the file has to have it */
    const char *const *paths; /* where it may be, here or under one of the user's folders; then NULL */
    const char *const *near;  /* more folders that may hold it under another name, then NULL; or NULL */
    const char *extension;    /* any file whose name ends so is worth a look; or NULL */
    /* Is given a file with only its sections read. */
    enum pgo_verdict (*judge)(const struct pgo_elf *file, const void *context);
    const void *context;
};

struct pgo_finding {
    struct pgo_elf elf; /* with only its sections read; zeroed if nothing was found */
    char *objection;    /* why the first file that should have done did not, or NULL */
};

/* Whether a file was found. `finding` is zeroed at first, and may be that of a search that found nothing. */
bool pgo_finder_find(struct pgo_finder *finder, const struct pgo_query *query, struct pgo_finding *finding);
void pgo_finding_deinit(struct pgo_finding *finding);

/* The error for a part of the debug information of `owner` that is not at `path`, nor anywhere else. */
struct pgo_error *pgo_finding_error(const struct pgo_finding *finding, const struct pgo_elf *owner,
                                    const char *path) __attribute__((returns_nonnull));

/* Adds `name` in the folder of `file`, and in that of the file that it leads to if it is a symbolic link. */
void pgo_paths_add_beside(GStrvBuilder *paths, const char *file, const char *name);
