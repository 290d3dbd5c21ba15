/* Memory for the open-addressed tables of the inner loops. */
#pragma once

#include <glib.h>
#include <string.h>

/* 2^bits zeroed slots, for g_free(). A slot is read before it is written, so each page from calloc() would
 * fault twice, and the second time stop the other threads too. */
static inline void *pgo_table_create(unsigned bits, size_t slot_size) {
    return memset(g_malloc_n((size_t)1 << bits, slot_size), 0, slot_size << bits);
}
