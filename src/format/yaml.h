/* Reads one YAML document, in order and without building it in memory. Private to this folder.
 *
 * A stream remembers its first failure. From then on collections end and scalars are empty, so a reader
 * checks once, at the end. Each function that reads a value steps past it. */
#pragma once

#include "base/buffer.h"
#include "base/text.h"

#include <yaml.h>

struct pgo_yaml {
    const struct pgo_file *file;
    struct pgo_text unread;
    yaml_parser_t parser;
    yaml_event_t event; /* the next one */
    struct pgo_buffer scalar;
    struct pgo_error *error;
};

/* Steps to the root of the document in `text`, a part of `file`. The stream must not move. */
void pgo_yaml_init(struct pgo_yaml *yaml, const struct pgo_file *file, struct pgo_text text);

/* Expects the end of the file, releases the stream, and returns its failure. */
struct pgo_error *pgo_yaml_finish(struct pgo_yaml *yaml);

/* The line, from 1, of what comes next. */
size_t pgo_yaml_line(const struct pgo_yaml *yaml);

void pgo_yaml_fail(struct pgo_yaml *yaml, size_t line, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Steps into a mapping. pgo_yaml_key() then gives each key, to be followed by reading its value, and at the
 * end NULL. */
void pgo_yaml_mapping(struct pgo_yaml *yaml);
const char *pgo_yaml_key(struct pgo_yaml *yaml);

/* Steps into a sequence, unless the value is empty. pgo_yaml_has_item() then holds before each item. */
bool pgo_yaml_sequence(struct pgo_yaml *yaml);
bool pgo_yaml_has_item(struct pgo_yaml *yaml);

/* It lasts, like a key, until the next string or key is read. */
const char *pgo_yaml_string(struct pgo_yaml *yaml);

/* Decimal, or hexadecimal after 0x. */
uint64_t pgo_yaml_number(struct pgo_yaml *yaml, uint64_t max);

/* Appends any value to `out`, in flow style. */
void pgo_yaml_copy(struct pgo_yaml *yaml, struct pgo_buffer *out);

/* Appends `text` as a scalar, quoted if need be. */
void pgo_yaml_put_string(struct pgo_buffer *out, const char *text);
