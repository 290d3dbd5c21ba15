/* Reads one YAML document, in order and without building it in memory. Private to this folder.
 *
 * A stream remembers its first failure. From then on collections end and scalars are empty, so a reader
 * checks once, at the end. Each function that reads a value steps past it. */
#pragma once

#include "base/buffer.h"
#include "format/yaml_scan.h"

struct pgo_yaml {
    const struct pgo_file *file;
    struct pgo_yaml_event next;
    struct pgo_buffer scalar;
    struct pgo_error *error;
    size_t evicted; /* bytes of the file */

    bool is_quick;
    struct pgo_yaml_scanner scanner; /* libyaml uses only its text */
    yaml_parser_t parser;
    yaml_event_t parsed;
};

/* Steps to the root of the document in `text`, a part of `file`. The stream must not move.
 * A `quick` one fails at what yaml_scan.h does not know, and its errors have no line: read again without. */
void pgo_yaml_init(struct pgo_yaml *yaml, const struct pgo_file *file, struct pgo_text text, bool quick);

/* Expects the end of the file, releases the stream, and returns its failure. */
struct pgo_error *pgo_yaml_finish(struct pgo_yaml *yaml);

/* The line, from 1, of what comes next. */
size_t pgo_yaml_line(const struct pgo_yaml *yaml);

void pgo_yaml_fail(struct pgo_yaml *yaml, size_t line, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Steps into a mapping. While pgo_yaml_has_key() holds, a key and its value are to be read. */
void pgo_yaml_mapping(struct pgo_yaml *yaml);
bool pgo_yaml_has_key(struct pgo_yaml *yaml);

/* Steps into a sequence, unless the value is empty. pgo_yaml_has_item() then holds before each item. */
bool pgo_yaml_sequence(struct pgo_yaml *yaml);
bool pgo_yaml_has_item(struct pgo_yaml *yaml);

/* The index of the next scalar among `words`, which end with NULL; or that of the NULL. Only one that is
 * there is stepped over. */
unsigned pgo_yaml_find(struct pgo_yaml *yaml, const char *const *words);

/* It lasts until the next string is read. */
const char *pgo_yaml_string(struct pgo_yaml *yaml);

/* Decimal, or hexadecimal after 0x. */
uint64_t pgo_yaml_number(struct pgo_yaml *yaml, uint64_t max);

/* Appends any value to `out`, in flow style. */
void pgo_yaml_copy(struct pgo_yaml *yaml, struct pgo_buffer *out);

/* Appends `text` as a scalar, quoted if need be. */
void pgo_yaml_put_string(struct pgo_buffer *out, const char *text);
