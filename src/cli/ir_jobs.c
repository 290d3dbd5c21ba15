#include "cli/ir_jobs.h"

#include "ir/launch.h"

#include <inttypes.h>

struct pgo_error *pgo_cli_delegate(struct pgo_cli *cli) {
    pgo_cli_end_progress(cli);
    return pgo_ir_run_command(cli->arguments, cli->operands[0], &cli->check_failed);
}

void pgo_print_times(struct pgo_ir_times times) {
    int64_t own = g_get_monotonic_time() - times.start - times.reading - times.verifying - times.writing;
    fprintf(stderr, "Milliseconds: reading %.3f, verifying %.3f, writing %.3f, own work %.3f\n",
            (double)times.reading / 1e3, (double)times.verifying / 1e3, (double)times.writing / 1e3,
            (double)own / 1e3);
}

void pgo_print_site(FILE *stream, struct pgo_ir_place place, const struct pgo_name *function,
                    struct pgo_label_style style) {
    if (place.file) {
        g_autofree char *file = pgo_name_label(place.file, (struct pgo_label_style){.mangled = true});
        fprintf(stream, "%s:%" PRIu32 ":", file, place.line);
        if (place.column)
            fprintf(stream, "%" PRIu32 ":", place.column);
        fputc(' ', stream);
    }
    g_autofree char *label = pgo_name_label(function, style);
    fprintf(stream, "%s: ", label);
}

json_t *pgo_json_site(struct pgo_ir_place place, const struct pgo_name *function) {
    json_t *site = json_pack("{so}", "function", pgo_json_text(function->text));
    if (!place.file)
        return site;
    return pgo_json_extend(site, json_pack("{sosIsI}", "file", pgo_json_text(place.file->text), "line",
                                           (json_int_t)place.line, "column", (json_int_t)place.column));
}
