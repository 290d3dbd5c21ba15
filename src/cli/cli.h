/* What the commands share: their table entry and their common options. */
#pragma once

#include "base/error.h"
#include "base/parallel.h"

#include <stdbool.h>
#include <stdint.h>

struct pgo_cli;

struct pgo_command {
    const char *name;
    const char *usage;    /* what follows the name */
    const char *summary;  /* one line */
    const char *examples; /* the end of --help */
    bool runs_a_command;  /* its operands are another program's command line, in which no option is ours */
    /* An error ends the program with status 2. */
    struct pgo_error *(*run)(struct pgo_cli *cli);
};

extern const struct pgo_command pgo_record_command;
extern const struct pgo_command pgo_gen_command;
extern const struct pgo_command pgo_merge_command;
extern const struct pgo_command pgo_show_command;
extern const struct pgo_command pgo_diff_command;
extern const struct pgo_command pgo_check_command;
extern const struct pgo_command pgo_report_command;
extern const struct pgo_command pgo_refresh_command;
extern const struct pgo_command pgo_annotate_command;
extern const struct pgo_command pgo_inject_command;
extern const struct pgo_command pgo_verify_command;
extern const struct pgo_command pgo_flags_command;

/* One run of a command. */
struct pgo_cli {
    const struct pgo_command *command;
    char **arguments;                  /* borrowed; the command's name first */
    bool check_failed;                 /* set it to end with status 1 */
    const struct pgo_ir_jobs *ir_jobs; /* see cli/ir_jobs.h */

    /* Filled by pgo_cli_parse(). */
    char **respelt;  /* takes the place of `arguments` */
    char **operands; /* ends with NULL */
    size_t operand_count;
    gboolean json;
    struct pgo_parallel parallel;
    struct pgo_meter *meter;
};

void pgo_cli_deinit(struct pgo_cli *cli);

/* Parses the command's own `options`, and -j, --json and --help. The last prints and exits. */
struct pgo_error *pgo_cli_parse(struct pgo_cli *cli, const GOptionEntry *options);

/* Parses the value of a numeric option, unless `text` is NULL. GLib's would take 010 for 8. */
struct pgo_error *pgo_cli_number(const struct pgo_cli *cli, const char *option, const char *text,
                                 uint64_t min, uint64_t max, uint64_t *ret);

/* The values of the string options, which die together. */
#define PGO_FREE_STRINGS(...)                                  \
    do {                                                       \
        char *strings_[] = {__VA_ARGS__};                      \
        for (size_t i_ = 0; i_ < G_N_ELEMENTS(strings_); i_++) \
            g_free(strings_[i_]);                              \
    } while (0)

/* An error in the command line, with the command's usage as its remedy. */
struct pgo_error *pgo_cli_misuse(const struct pgo_cli *cli, const char *format, ...) G_GNUC_PRINTF(2, 3)
    __attribute__((returns_nonnull));

/* Fails if there is no `output`, if it is one of `inputs` (which may be NULL), or if --json wants its place.
 */
struct pgo_error *pgo_cli_check_output(const struct pgo_cli *cli, const char *output, char *const *inputs);

/* Takes the progress line off the terminal. Call it before printing. */
void pgo_cli_end_progress(struct pgo_cli *cli);

/* Fails if something that was printed could not be written. */
struct pgo_error *pgo_cli_flush(void);
