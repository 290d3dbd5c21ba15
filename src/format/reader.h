/* Reading profiles of any format: whole, or one function at a time.
 *
 * Opening a file only lists its functions. Extbinary has a table for that; the other formats are skimmed.
 * So damage within a function shows only when that function is read. */
#pragma once

#include "format/format.h"
#include "profile/summary.h"

/* Reads all of `file`, symbols included. `format` may be NULL. On success the caller destroys `*ret`. */
struct pgo_error *pgo_profile_read_file(struct pgo_names *names, const struct pgo_file *file,
                                        const struct pgo_parallel *parallel, const struct pgo_format **format,
                                        struct pgo_profile **ret);

/* A function of a file. Text may have several entries for one function, which add up. */
struct pgo_entry {
    struct pgo_context context;
    const struct pgo_name *name;
    /* The rest is private to the format. */
    const uint8_t *start, *end;
    uint32_t section, key;
};

/* A line of extbinary's section table. */
struct pgo_section {
    const char *name;
    uint64_t offset, size;
    const char *flags; /* words, with commas between */
};

typedef PGO_VECTOR(struct pgo_entry) pgo_entries;

struct pgo_contents {
    const struct pgo_format *format;
    uint64_t file_size;
    struct pgo_profile_traits traits; /* only extbinary states more than `probes` and `contexts` */
    bool has_summary;                 /* the file states one, at LLVM's cutoffs */
    struct pgo_summary summary;
    bool is_misencoded; /* create_gcov's: GCC cannot read it until it is written again */
    pgo_entries entries;
    pgo_tags tags; /* sorted */
    PGO_VECTOR(struct pgo_section) sections;
};

struct pgo_reader;

struct pgo_error *pgo_reader_create(struct pgo_names *names, const char *path,
                                    const struct pgo_parallel *parallel, struct pgo_reader **ret);
/* The same for a file that is open already, and that the caller may close afterwards. */
struct pgo_error *pgo_reader_create_over(struct pgo_names *names, const struct pgo_file *file,
                                         const struct pgo_parallel *parallel, struct pgo_reader **ret);
void pgo_reader_destroy(struct pgo_reader *reader);
PGO_DEFINE_OWNED(pgo_reader)

/* It lives as long as the reader. */
const struct pgo_contents *pgo_reader_contents(const struct pgo_reader *reader);

/* From now on every function that has a file goes by its qualified name, as a sum needs: see profile/tags.h.
 */
void pgo_reader_qualify_names(struct pgo_reader *reader);

/* `samples` are those of entry or function `index`, and are gone after the call. */
typedef void pgo_samples_visitor(void *context, size_t index, const struct pgo_samples *samples,
                                 unsigned worker);

/* Streams every entry through `visit`, on all cores. With NULL it only looks for damage.
 * `scratches` has an arena for each worker; keeping them from file to file saves page faults. */
struct pgo_error *pgo_reader_visit(const struct pgo_reader *reader, const struct pgo_parallel *parallel,
                                   struct pgo_arena *scratches, pgo_samples_visitor *visit, void *context);

/* Appends the file's symbol list to a vector on the heap. */
struct pgo_error *pgo_reader_read_symbols(const struct pgo_reader *reader, pgo_name_list *symbols);

/* Appends the table of names of a file that `has_summary` to a vector on the heap. */
void pgo_reader_list_names(const struct pgo_reader *reader, pgo_name_list *names);

/* Like pgo_profile_read_file(). The profile outlives the reader. */
struct pgo_error *pgo_reader_read_all(const struct pgo_reader *reader, const struct pgo_parallel *parallel,
                                      struct pgo_profile **ret);

/* The same if `visit` is NULL. Otherwise it streams each function through that, on all cores, with its
 * entries summed. The profile then has only their totals and heads, and must not outlive the reader. */
struct pgo_error *pgo_reader_load(const struct pgo_reader *reader, const struct pgo_parallel *parallel,
                                  pgo_samples_visitor *visit, void *context, struct pgo_profile **ret);

/* Adds the function `name` to `profile`, in each of its contexts, and gives the profile the file's traits.
 * In a file of MD5 names the function is found by its hash, and keeps that as its name.
 * A reader hands out each function once: asking again, or for one that is not there, does nothing. */
struct pgo_error *pgo_reader_fetch(struct pgo_reader *reader, const struct pgo_name *name,
                                   struct pgo_profile *profile);
