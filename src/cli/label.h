/* How the commands name functions and places, for people and in JSON. */
#pragma once

#include "cli/print.h"
#include "profile/profile.h"

struct pgo_label_style {
    gboolean mangled;
    bool brief; /* shorten a long name to what tells most: "std::map<...>::find" */
};

/* In full, and not escaped. The caller frees it. */
char *pgo_name_demangle(const struct pgo_name *name);

/* A name for people, with control characters escaped. The caller frees it. */
char *pgo_name_label(const struct pgo_name *name, struct pgo_label_style style);

/* The same for a function, with its callers before it: "main:3 @ parse(char*)". */
char *pgo_function_label(const struct pgo_function *function, struct pgo_label_style style);

/* Labels that are made once: demangling is slow, and names recur. */
struct pgo_labels {
    struct pgo_label_style style;
    GHashTable *by_name; /* NULL until it is needed */
};

void pgo_labels_deinit(struct pgo_labels *labels);

/* As pgo_name_label(). It lives as long as `labels`. */
const char *pgo_labels_name(struct pgo_labels *labels, const struct pgo_name *name);

/* Appends pgo_function_label(). */
void pgo_labels_put_function(struct pgo_labels *labels, const struct pgo_function *function,
                             struct pgo_buffer *out);

/* Objects with "name", "demangled" and, if the function has callers, "context". */
json_t *pgo_json_name(const struct pgo_name *name);
json_t *pgo_json_function(const struct pgo_function *function);

/* A string, since JSON's numbers do not hold 64 bits. */
json_t *pgo_json_checksum(uint64_t checksum);

json_t *pgo_json_tally(struct pgo_tally tally);

/* Sets "line" and "discriminator", and returns `object`. */
json_t *pgo_json_locate(json_t *object, struct pgo_location location);

/* Adds the members of `more` to `object`, releases `more` and returns `object`. */
json_t *pgo_json_extend(json_t *object, json_t *more);

struct pgo_numeral pgo_location_numeral(struct pgo_location location);
