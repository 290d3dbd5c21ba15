/* The profile formats, behind one table. */
#pragma once

#include "base/error.h"
#include "base/file.h"
#include "base/parallel.h"
#include "profile/profile.h"

struct pgo_format;

/* `name` is what -f takes. The error lists the names that exist. */
struct pgo_error *pgo_format_named(const char *name, const struct pgo_format **ret);
const char *pgo_format_name(const struct pgo_format *format);

/* By content. The error says what the file is instead, if that is known. */
struct pgo_error *pgo_format_of_file(const struct pgo_file *file, const struct pgo_format **ret);

/* What a format's files hold. Only samples go through reader.h and pgo_profile_write(). */
enum pgo_family {
    PGO_FAMILY_SAMPLES, /* counts by source location, for a compiler */
    PGO_FAMILY_BOLT,    /* counts by offset or block within a function */
    PGO_FAMILY_COUNTS,  /* counts by address, not yet resolved */
    PGO_FAMILIES,
};

enum pgo_family pgo_format_family(const struct pgo_format *format);

extern const struct pgo_format pgo_format_llvm, pgo_format_llvm_text, pgo_format_llvm_binary, pgo_format_gcc;
extern const struct pgo_format pgo_format_bolt, pgo_format_bolt_yaml, pgo_format_counts;

/* All of them; it ends with NULL. */
extern const struct pgo_format *const pgo_formats[];

/* `parallel`, but with one thread if it leaves the number open and `size` bytes of input are not worth a
 * second. */
static inline struct pgo_parallel pgo_parallel_for_input(const struct pgo_parallel *parallel, uint64_t size) {
    struct pgo_parallel fitted = *parallel;
    fitted.threads = parallel->threads ?: size < 256 << 10;
    return fitted;
}

enum { PGO_GCC_MIN_RELEASE = 11, PGO_GCC_DISCRIMINATORS_RELEASE = 13, PGO_GCC_MAX_RELEASE = 99 };

/* Each release of GCC reads only one version of .afdo: the value for a profile's `afdo_version`. */
static inline uint8_t pgo_afdo_version_for(unsigned gcc_release) {
    return 1 + (gcc_release >= 12) + (gcc_release >= 16);
}

/* What a write left out, as its options allowed. */
struct pgo_write_report {
    struct pgo_tally over_limit; /* the coldest functions, for the size limit */
    struct pgo_tally namesakes;  /* functions that the format cannot tell from a hotter one of their name */
    unsigned features;           /* those that the format has no place for */
    bool has_numbers_for_names;  /* hashes were written as names, which a compiler matches to nothing */
};

/* Zero means the default. */
struct pgo_write_options {
    struct pgo_parallel parallel;
    bool md5;            /* store hashes for names; implied if some names are only known as hashes */
    bool compress;       /* every section */
    bool split;          /* keep the functions without inlinees apart, for ThinLTO to skip */
    bool lossy;          /* leave out the symbol list, flags and the like if the format cannot hold them */
    uint64_t size_limit; /* in bytes: keep the hottest functions that fit */
    struct pgo_write_report *report;
};

/* Replaces `path` whole or not at all. The bytes depend only on what the profile holds.
 * It is an error if the profile has no functions, or something that the format cannot hold. */
struct pgo_error *pgo_profile_write(const struct pgo_profile *profile, const struct pgo_format *format,
                                    const struct pgo_write_options *options, const char *path);

/* The features in a report, in words. The caller frees the string. */
char *pgo_features_describe(unsigned features);
