/* What the commands that stand in for llvm-profdata share: its way with options, and the naming of functions.
 */
#pragma once

#include "cli/cli.h"
#include "cli/print.h"
#include "profile/profile.h"

/* pgo_cli_parse(), which here also takes LLVM's spellings: one dash before a long option, `=true` or `=false`
 * after a switch, and --sample. */
struct pgo_error *pgo_cli_parse_profdata(struct pgo_cli *cli, const GOptionEntry *options);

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

struct pgo_label_style {
    gboolean mangled;
    bool brief; /* shorten a long name to what tells most: "std::map<...>::find" */
};

/* How much of a list of functions a command prints. */
struct pgo_listing {
    int top; /* 0 for the default */
    gboolean all;
    struct pgo_label_style style;
};

#define PGO_LISTING_OPTIONS(listing)                                                                     \
    {"topn", 'n', 0, G_OPTION_ARG_INT, &(listing)->top, "List N functions (default: 10)", "N"},          \
        {"all", 0, 0, G_OPTION_ARG_NONE, &(listing)->all, "List them all, with whole names", NULL}, {    \
        "mangled", 0, 0, G_OPTION_ARG_NONE, &(listing)->style.mangled, "Print symbols as they are", NULL \
    }

/* Checks the options and fills in the defaults, of which `unlimited` lifts that for the length. */
struct pgo_error *pgo_listing_check(struct pgo_listing *listing, const struct pgo_cli *cli, bool unlimited);

/* How many of `count` items to print, and the line that stands for the others. */
uint32_t pgo_listing_len(const struct pgo_listing *listing, uint32_t count);
void pgo_listing_print_rest(const struct pgo_listing *listing, uint32_t count);

/* A name for people, with control characters escaped. The caller frees it. */
char *pgo_name_label(const struct pgo_name *name, struct pgo_label_style style);

/* The same for a function, with its callers before it: "main:3 @ parse(char*)". */
char *pgo_function_label(const struct pgo_function *function, struct pgo_label_style style);

/* Objects with "name", "demangled" and, if the function has callers, "context". */
json_t *pgo_json_name(const struct pgo_name *name);
json_t *pgo_json_function(const struct pgo_function *function);

/* A string, since JSON's numbers do not hold 64 bits. */
json_t *pgo_json_checksum(uint64_t checksum);

/* Sets "line" and "discriminator", and returns `object`. */
json_t *pgo_json_locate(json_t *object, struct pgo_location location);

/* Adds the members of `more` to `object`, releases `more` and returns `object`. */
json_t *pgo_json_extend(json_t *object, json_t *more);

struct pgo_numeral pgo_location_numeral(struct pgo_location location);

/* Whether the symbol or the demangled name of the function or of one of its callers contains `part`,
 * or is the hash of it. */
bool pgo_function_mentions(const struct pgo_function *function, const char *part);

/* Sums the profile's conflicts by name and checksum, and puts the largest first. */
void pgo_conflicts_gather(pgo_conflicts *conflicts);

/* Tells on standard error what was left out for its checksum. */
void pgo_conflicts_print(pgo_conflicts *conflicts);
