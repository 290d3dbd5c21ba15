/* Which profiles go together, and the errors for those that do not. */
#pragma once

#include "format/format.h"
#include "profile/bolt.h"

#define PGO_BOLT_CONVERSION_REMEDY \
    "convert with `pgokit refresh PROFILE --old BINARY --new BINARY -f FORMAT -o OUT`"

/* What a file of the family holds, in words. */
const char *pgo_family_describe(enum pgo_family family);

/* The error for a file of a family that `taker`, such as a command, has no use for. */
struct pgo_error *pgo_family_refuse(const char *path, enum pgo_family family, const char *taker)
    __attribute__((returns_nonnull));

/* An error if `format`, which may be NULL, cannot hold a profile of the family. */
struct pgo_error *pgo_family_check_output(enum pgo_family family, const struct pgo_format *format);

/* An error unless `format`, that of the file `path`, is of the family of samples. */
struct pgo_error *pgo_format_expect_samples(const struct pgo_format *format, const char *path);

/* The error for two files of which only one has a `trait`, such as "has calling contexts". */
struct pgo_error *pgo_mismatch(const char *trait, bool first_has, const char *first, const char *second,
                               const char *remedy) __attribute__((returns_nonnull));

/* Each is an error if the records of two profiles mean different things. */
struct pgo_error *pgo_traits_check_comparable(struct pgo_profile_traits a, const char *a_path,
                                              struct pgo_profile_traits b, const char *b_path);
struct pgo_error *pgo_bolt_check_comparable(const struct pgo_bolt_header *a, const char *a_path,
                                            const struct pgo_bolt_header *b, const char *b_path);
