/* print-outlines [--probes | --flow-sensitive] [--spots] [-j N] MODULE...: shows the command tests what the
 * IR reader makes of modules. */
#include "ir/ir.h"

#include <inttypes.h>
#include <stdio.h>

static void print_location(struct pgo_location location) {
    char text[PGO_MAX_LOCATION_SIZE];
    printf("%.*s", (int)(pgo_put_location(text, location) - text), text);
}

static void print_site(const struct pgo_outline *outline, const struct pgo_site *site, bool with_spots) {
    static const char *const kinds[] = {[PGO_SITE_UNKNOWN] = "unknown",
                                        [PGO_SITE_PLAIN] = "plain",
                                        [PGO_SITE_CALL] = "call",
                                        [PGO_SITE_INDIRECT_CALL] = "indirect"};
    printf("  ");
    print_location(site->location);
    printf(": %s", kinds[site->kind]);
    PGO_FOREACH (callee, site->callees)
        printf(" %s", (*callee)->text);
    if (with_spots) {
        PGO_FOREACH (spot, site->spots)
            printf(" @%" PRIu32 ":%" PRIu32, spot->line, spot->column);
        if (site->starts_block)
            printf(" starts");
        if (site->bound != PGO_NO_SITE) {
            printf(site->equals_bound ? " == " : " <= ");
            print_location(outline->sites.at[site->bound].location);
        }
    }
    printf("\n");
}

static void print_outline(const struct pgo_outline *outline, bool with_spots) {
    printf("%s: ", outline->name->text);
    if (outline->is_defined)
        printf("%s, line %" PRIu32, outline->stands_alone ? "defined" : "inlined", outline->declaration.line);
    else
        printf("referred");
    if (outline->checksum)
        printf(", checksum %" PRIu64, outline->checksum);
    printf("\n");
    PGO_FOREACH (site, outline->sites)
        print_site(outline, site, with_spots);
}

int main(int argc, char **argv) {
    gboolean probes = false, flow_sensitive = false, with_spots = false, quiet = false;
    struct pgo_parallel parallel = {0};
    const GOptionEntry entries[] = {
        {"probes", 0, 0, G_OPTION_ARG_NONE, &probes, "Locations are probes", NULL},
        {"flow-sensitive", 0, 0, G_OPTION_ARG_NONE, &flow_sensitive, "Keep discriminators whole", NULL},
        {"spots", 0, 0, G_OPTION_ARG_NONE, &with_spots, "Show lines, columns and bounds", NULL},
        {"quiet", 0, 0, G_OPTION_ARG_NONE, &quiet, "Only read", NULL},
        {"jobs", 'j', 0, G_OPTION_ARG_INT, &parallel.threads, "Modules to read at once", "N"},
        {0}};
    g_autoptr(GOptionContext) options = g_option_context_new("MODULE...");
    g_option_context_add_main_entries(options, entries, NULL);
    if (!g_option_context_parse(options, &argc, &argv, NULL))
        return 1;

    PGO_OWNED(pgo_names) *names = pgo_names_create();
    PGO_OWNED(pgo_outlines) *outlines = pgo_outlines_create(names, probes, flow_sensitive);
    struct pgo_error *error = pgo_ir_add_outlines(outlines, (const char *const *)argv + 1, &parallel);
    if (error) {
        fprintf(stderr, "error: %s\nremedy: %s\n", error->message, error->remedy ?: "none");
        pgo_error_destroy(error);
        return 2;
    }
    pgo_outlines_finish(outlines, &(struct pgo_parallel){0});
    for (uint32_t i = 0; i < outlines->all.len && !quiet; i++)
        print_outline(outlines->all.at[i], with_spots);
    return 0;
}
