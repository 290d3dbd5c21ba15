/* What each format implements. Private to this folder. */
#pragma once

#include "base/buffer.h"
#include "base/file.h"
#include "base/output.h"
#include "format/reader.h"
#include "profile/inventory.h"

#define PGO_DAMAGED_PROFILE_REMEDY "copy or generate the profile again"
#define PGO_OTHER_FILE_REMEDY "name a profile from `pgokit gen`, llvm-profgen or llvm-profdata"

/* What a file may hold beyond the samples of plain functions. */
enum pgo_feature {
    PGO_FEATURE_PROBES = 1 << 0,
    PGO_FEATURE_CONTEXTS = 1 << 1,
    PGO_FEATURE_MD5 = 1 << 2,
    PGO_FEATURE_COMPRESSION = 1 << 3,
    PGO_FEATURE_SPLIT = 1 << 4,
    /* Without one of the above a file would mean something else, or not be what was asked for. */
    PGO_ESSENTIAL_FEATURES = (1 << 5) - 1,
    PGO_FEATURE_FLOW_SENSITIVE = 1 << 5,
    PGO_FEATURE_PARTIAL = 1 << 6,
    PGO_FEATURE_SYMBOLS = 1 << 7,
    PGO_FEATURE_VTABLES = 1 << 8,
    PGO_FEATURE_ATTRIBUTES = 1 << 9,
    PGO_FEATURE_CONTEXT_INLINEE_METADATA = 1 << 10,
    PGO_FEATURE_TAGS = 1 << 11,
    PGO_FEATURE_UNKNOWN_SECTIONS = 1 << 12, /* no format keeps them */
};

/* One attempt to write a profile. */
struct pgo_writer {
    const struct pgo_profile *profile;
    const struct pgo_write_options *options;
    const char *path;
    pgo_functions functions; /* those to write, hottest first */
    struct pgo_inventory inventory;
    struct pgo_output *output; /* NULL to learn only the size */
    uint64_t size;
};

/* An open file. */
struct pgo_reader {
    struct pgo_file file;
    struct pgo_names *names;
    struct pgo_contents contents;
    struct pgo_arena arena; /* holds the entries' contexts, and whatever else the format puts there */
    void *state;            /* the format's own, in the arena */
    pgo_tags qualified_tags;
    struct pgo_fetch_index *fetch_index;
};

struct pgo_format {
    const char *name;
    enum pgo_family family;
    bool (*recognizes)(const struct pgo_file *file);

    /* The rest is only for the family of samples. */
    unsigned features;
    /* Fills in the contents. */
    struct pgo_error *(*open)(struct pgo_reader *reader, const struct pgo_parallel *parallel);
    /* Fills in samples that are blank but for their name. Threads call it at once. */
    struct pgo_error *(*read)(const struct pgo_reader *reader, const struct pgo_entry *entry,
                              struct pgo_arena *arena, struct pgo_samples *samples);
    struct pgo_error *(*read_symbols)(const struct pgo_reader *reader, pgo_name_list *symbols); /* or NULL */
    void (*list_names)(const struct pgo_reader *reader, pgo_name_list *names);                  /* or NULL */
    void (*qualify_names)(struct pgo_reader *reader);                                           /* or NULL */
    bool (*can_hold)(struct pgo_names *names, const struct pgo_name *name); /* or NULL for any */
    struct pgo_error *(*write)(struct pgo_writer *writer);
};

/* Whether the file starts with `magic`, and not just with a name that does. */
bool pgo_has_magic(const struct pgo_file *file, const char *magic);

/* Whether a text that starts with this name, and then a colon, is recognised as LLVM's. */
bool pgo_may_start_text(const char *name);

struct pgo_error *pgo_writer_put(struct pgo_writer *writer, const struct pgo_buffer *bytes);

/* Appends function `index` of some list to `out`. Threads call it at once. */
typedef void pgo_encoder(void *context, size_t index, struct pgo_buffer *out);

/* Encodes `count` functions on all cores, and appends them in order to `out` or, if that is NULL, to the
 * file. */
struct pgo_error *pgo_writer_encode(struct pgo_writer *writer, size_t count, pgo_encoder *encode,
                                    void *context, struct pgo_buffer *out);
