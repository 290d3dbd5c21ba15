#include "report/page.h"

#include "base/output.h"
#include "report/assets.h"

#include <libdeflate.h>

void pgo_page_add(struct pgo_page *page, const char *name, struct pgo_buffer *bytes) {
    PGO_PUSH(page->parts, (struct pgo_page_part){g_strdup(name), *bytes});
    *bytes = (struct pgo_buffer){0};
}

void pgo_page_deinit(struct pgo_page *page) {
    PGO_FOREACH (part, page->parts) {
        g_free(part->name);
        pgo_buffer_deinit(&part->bytes);
    }
    PGO_FREE(page->parts);
}

/* Replaces the part's bytes by the element that holds them. */
static struct pgo_error *pack(void *context, size_t index, G_GNUC_UNUSED unsigned worker) {
    enum { LEVEL = 2 };
    struct pgo_page_part *part = &((struct pgo_page *)context)->parts.at[index];
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(LEVEL);
    if (!compressor)
        g_error("out of memory");
    size_t bound = libdeflate_gzip_compress_bound(compressor, part->bytes.len);
    g_autofree uint8_t *packed = g_malloc(bound);
    size_t size = libdeflate_gzip_compress(compressor, part->bytes.at ?: "", part->bytes.len, packed, bound);
    libdeflate_free_compressor(compressor);

    g_autofree char *text = g_base64_encode(packed, size);
    const char *pieces[] = {"<script type=\"text/plain\" data-part=\"", part->name, "\">", text,
                            "</script>\n"};
    part->bytes.len = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(pieces); i++)
        pgo_buffer_string(&part->bytes, pieces[i]);
    return NULL;
}

struct pgo_error *pgo_page_write(struct pgo_page *page, const char *path,
                                 const struct pgo_parallel *parallel) {
    PGO_TRY(pgo_parallel_for(parallel, "packing the page", page->parts.len, pack, page));
    const char *head_end = strstr(pgo_page_markup, "</head>"), *body_end = strstr(head_end, "</body>");
    g_autofree char *start =
        g_strdup_printf("%.*s<style>\n%s</style>\n<script type=\"module\">\n%s</script>\n%.*s",
                        (int)(head_end - pgo_page_markup), pgo_page_markup, pgo_page_style, pgo_page_script,
                        (int)(body_end - head_end), head_end);

    PGO_OWNED(pgo_output) *output = NULL;
    PGO_TRY(pgo_output_create(path, &output));
    PGO_TRY(pgo_output_write(output, start, strlen(start)));
    PGO_FOREACH (part, page->parts)
        PGO_TRY(pgo_output_write(output, part->bytes.at, part->bytes.len));
    PGO_TRY(pgo_output_write(output, body_end, strlen(body_end)));
    return pgo_output_commit(output);
}
