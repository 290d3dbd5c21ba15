/* Memory for generated code. It is never writable and executable at once. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct pgo_executable {
    void *mapping; /* NULL if the system allows no generated code */
    uint8_t *start, *next;
    bool is_full;
};

void pgo_executable_init(struct pgo_executable *memory);
void pgo_executable_deinit(struct pgo_executable *memory);

/* Copies code to `memory->next` and returns that, or NULL. No other thread may be running code from `memory`.
 */
void *pgo_executable_append(struct pgo_executable *memory, const void *code, size_t size);
