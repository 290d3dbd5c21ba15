/* libpgokit: reads sample profiles, and does what the commands merge, gen, check and refresh do.
 *
 * Errors    A function that can fail returns an error, or NULL on success. The caller destroys the error.
 *           The library prints nothing. Running out of memory ends the process.
 * Options   Zero or NULL means the default, in each field and for the whole struct. Nothing that is passed
 *           in is kept after the call. A list of strings ends with NULL.
 * Results   They come last, and may be NULL if they are of no interest. They are set even after a failure.
 * Files     Inputs are recognised by content. An output is replaced whole or not at all.
 * Threads   There is no global state. Any threads may call any functions at once, and share a profile, as
 *           long as none filters or destroys it. A call ends the threads that it starts before it returns.
 *           Their number never changes its outcome.
 */
#ifndef PGOKIT_PGOKIT_H
#define PGOKIT_PGOKIT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* Of the library that is running, such as "0.3.0". */
const char *pgokit_version(void);

/* Errors */

struct pgokit_error;

/* What went wrong, and where. */
const char *pgokit_error_message(const struct pgokit_error *error);
/* What can be done about it, or NULL. Options go by their names on the command line. */
const char *pgokit_error_remedy(const struct pgokit_error *error);
/* Accepts NULL. */
void pgokit_error_destroy(struct pgokit_error *error);

/* Profiles */

struct pgokit_profile;

struct pgokit_open_options {
    unsigned threads; /* default: one per core, here and in all other options */
};

/* Reads a whole file of any format. On success the caller destroys `*ret`; on failure that is NULL. */
struct pgokit_error *pgokit_profile_open(const char *path, const struct pgokit_open_options *options,
                                         struct pgokit_profile **ret);
/* Accepts NULL. The profile's functions and strings go with it. */
void pgokit_profile_destroy(struct pgokit_profile *profile);

/* "llvm", "llvm-text", "llvm-binary", "gcc", "bolt", "bolt-yaml" or "counts". */
const char *pgokit_profile_format(const struct pgokit_profile *profile);

struct pgokit_summary {
    uint64_t samples;    /* the sum of the counts of all lines; in a counts file, the samples that it holds */
    uint64_t hot_count;  /* a compiler takes a count of at least this for hot, */
    uint64_t cold_count; /* and one of at most this for cold */
    bool has_probes;     /* locations are pseudo-probes */
    bool has_contexts;   /* a function is listed once for each chain of its callers */
};

/* It walks the whole profile. */
struct pgokit_summary pgokit_profile_summary(const struct pgokit_profile *profile);

/* Functions
 *
 * Whatever takes an index counts from 0, and returns NULL or false past the end. */

/* The samples of a function, or of one place where it is inlined. */
struct pgokit_function;

/* The hottest comes first. A counts file has no functions. */
size_t pgokit_profile_function_count(const struct pgokit_profile *profile);
const struct pgokit_function *pgokit_profile_function(const struct pgokit_profile *profile, size_t index);
/* By its symbol, even if the profile has only hashes; of several contexts, the hottest. NULL if none. */
const struct pgokit_function *pgokit_profile_find(const struct pgokit_profile *profile, const char *name);

/* The symbol, mangled; or its hash in decimal, if the profile has only that. */
const char *pgokit_function_name(const struct pgokit_function *function);
/* Its samples, with those of its inlinees. */
uint64_t pgokit_function_total(const struct pgokit_function *function);
/* How often it was entered; 0 for an inlinee. */
uint64_t pgokit_function_entries(const struct pgokit_function *function);

struct pgokit_location {
    uint32_t line_offset; /* from the function's first line; or the index of a probe */
    uint32_t discriminator;
};

struct pgokit_line {
    struct pgokit_location location;
    uint64_t count;
};

struct pgokit_call {
    struct pgokit_location location;
    const char *callee;
    uint64_t count;
};

struct pgokit_caller {
    const char *name;
    struct pgokit_location call_site;
};

/* Each goes by location. BOLT counts machine code, so the functions of its profiles have none of these. */
bool pgokit_function_line(const struct pgokit_function *function, size_t index, struct pgokit_line *ret);
bool pgokit_function_call(const struct pgokit_function *function, size_t index, struct pgokit_call *ret);
const struct pgokit_function *pgokit_function_inlinee(const struct pgokit_function *function, size_t index,
                                                      struct pgokit_location *call_site);

/* Its calling context, from the direct caller outwards. An inlinee has none. */
bool pgokit_function_caller(const struct pgokit_function *function, size_t index, struct pgokit_caller *ret);

/* A binary in a counts file. */
struct pgokit_binary {
    const char *path;
    char build_id[41]; /* hexadecimal, or "none" */
    uint64_t samples;
};

bool pgokit_profile_binary(const struct pgokit_profile *profile, size_t index, struct pgokit_binary *ret);

/* Changing and writing */

/* Removes the functions that `keep` turns down, whose handles then end. Only for a compiler's profile. */
struct pgokit_error *
pgokit_profile_filter(struct pgokit_profile *profile,
                      bool (*keep)(const struct pgokit_function *function, void *context), void *context);

/* What did not reach an output. */
struct pgokit_losses {
    uint64_t other_versions; /* samples of functions of which another checksum has more */
    uint64_t namesakes;      /* samples of functions that GCC before 16 cannot tell from a hotter one */
    bool features;           /* flags or lists that the format has no place for */
};

struct pgokit_write_options {
    const char *format; /* default: the profile's own */
    bool md5;           /* store hashes for names; only in "llvm" */
    bool compress;      /* only in "llvm" */
    bool lossy;         /* leave out what the format has no place for, instead of failing */
    unsigned threads;
};

/* It is an error if the profile is empty. */
struct pgokit_error *pgokit_profile_write(const struct pgokit_profile *profile, const char *path,
                                          const struct pgokit_write_options *options,
                                          struct pgokit_losses *losses);

/* Merge: sums files of any one kind, in memory that follows the size of the result. */

struct pgokit_merge_options {
    const uint64_t *weights; /* one for each input, from 1; default: all 1 */
    const char *format;      /* default: that of the inputs */
    bool skip_unreadable;    /* fail only if every input is unreadable */
    bool in_place;           /* the output may lie in a folder of inputs */
    bool lossy;              /* leave out what the format has no place for even if the output is an input */
    unsigned threads;
};

struct pgokit_merge_result {
    uint64_t functions;
    uint64_t saturated_functions; /* their totals stopped at 2^64 - 1 */
    struct pgokit_losses losses;
    size_t skipped_inputs;
    char **notes; /* why each of those was skipped, and then any warnings */
};

/* An input is a file, or a folder of them. pgokit_merge_result_deinit() must follow, even after a failure. */
struct pgokit_error *pgokit_merge(const char *const *inputs, const char *output,
                                  const struct pgokit_merge_options *options,
                                  struct pgokit_merge_result *result);
void pgokit_merge_result_deinit(struct pgokit_merge_result *result);

/* Gen: turns recordings into profiles. */

enum pgokit_contexts {
    PGOKIT_CONTEXTS_WITH_PROBES, /* if the binary has pseudo-probes and the samples have call chains */
    PGOKIT_CONTEXTS_NEVER,
    PGOKIT_CONTEXTS_ALWAYS,
};

struct pgokit_gen_options {
    const char *const *binaries;      /* default: all that ran */
    const char *const *debug_folders; /* more places to look for binaries and their debug files */
    const char *format;               /* default: that of the binary's compiler */
    unsigned gcc_version;             /* the release to write for; default: the one that built the binary */
    enum pgokit_contexts contexts;
    bool ignore_probes; /* make a line profile even of a binary with pseudo-probes */
    bool symbol_list;   /* list all functions, so that LLVM takes those without samples for cold */
    unsigned threads;
};

struct pgokit_gen_binary {
    struct pgokit_binary binary;
    const char *output;   /* the file that has its counts, */
    const char *left_out; /* or else why none has */
};

struct pgokit_gen_result {
    uint64_t used_samples, dropped_samples;
    uint64_t used_ranges, dropped_ranges; /* of code that ran straight from one branch to the next */
    const char *format;                   /* these two are of the first output */
    double density;                       /* 0 unless it is for a compiler */
    struct pgokit_gen_binary *binaries;   /* the most sampled first */
    size_t binary_count;
    char **notes; /* such as that a recording was cut short; they may explain a failure */
};

/* An `output` that is a folder, or ends in "/", gets a profile for each binary.
 * pgokit_gen_result_deinit() must follow, even after a failure. */
struct pgokit_error *pgokit_gen(const char *const *recordings, const char *output,
                                const struct pgokit_gen_options *options, struct pgokit_gen_result *result);
void pgokit_gen_result_deinit(struct pgokit_gen_result *result);

/* Check and refresh: compare a profile with code that has changed, and repair it.
 *
 * They start the program pgokit-ir to read LLVM IR, and git to read a revision; SIGCHLD must then not be
 * ignored. */

struct pgokit_code {
    const char *const *targets; /* the new code, as ELF files or LLVM IR */
    const char *old_binary;     /* the one that was profiled; refreshing for BOLT needs it */
    const char *old_source;     /* its source: a folder or a Git revision */
    const char *new_source;     /* default: the current folder */
    const char *const *debug_folders;
};

/* What became of the samples, or would in a refresh. */
struct pgokit_fates {
    uint64_t unchanged, moved, renamed, lost;
    uint64_t unchecked;   /* in functions outside the code that was given */
    double stale_percent; /* of those that were checked, the share that a compiler would miss or misplace */
};

struct pgokit_check_options {
    struct pgokit_code code; /* default: none, so that only the density is measured */
    unsigned threads;
};

struct pgokit_check_result {
    double density;            /* as LLVM defines it; below 50, record for longer */
    struct pgokit_fates fates; /* for BOLT, the samples of stale and of ignored functions count as lost */
};

/* A thin or a stale profile is no error: the caller judges the result. */
struct pgokit_error *pgokit_check(const char *profile, const struct pgokit_check_options *options,
                                  struct pgokit_check_result *result);

struct pgokit_refresh_options {
    struct pgokit_code code; /* it needs targets, or else the old binary and its source */
    const char *format;      /* default: the profile's own */
    bool no_renames;         /* do not look for renamed functions */
    bool lossy;              /* leave out what the format has no place for, instead of failing */
    unsigned threads;
};

struct pgokit_refresh_result {
    struct pgokit_fates fates;
    struct pgokit_losses losses;
    uint64_t dropped_records; /* for BOLT: memory accesses, and branches that the old binary does not have */
};

/* `output` may be `profile`. It is an error if the profile is of another program. */
struct pgokit_error *pgokit_refresh(const char *profile, const char *output,
                                    const struct pgokit_refresh_options *options,
                                    struct pgokit_refresh_result *result);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
