#include "gen/input.h"

#include "format/counts.h"
#include "format/format.h"
#include "gen/preaggregated.h"

#include <elf.h>

static struct pgo_error *open_file(struct pgo_gen_input *input, struct pgo_file *file) {
    /* With --threads or --kcore, perf makes a folder, and the header is in its file "data". */
    bool is_stdin = strcmp(input->path, "-") == 0;
    if (!is_stdin && g_file_test(input->path, G_FILE_TEST_IS_DIR)) {
        g_autofree char *inner = g_build_filename(input->path, "data", NULL);
        if (g_file_test(inner, G_FILE_TEST_IS_REGULAR))
            return pgo_file_init(file, inner);
        return pgo_error_advise(
            pgo_error_create("%s: a folder, and not one that `perf record` made", input->path),
            "name the recordings in it");
    }
    if (!is_stdin && g_file_test(input->path, G_FILE_TEST_IS_REGULAR))
        return pgo_file_init(file, input->path);
    if (!input->stream.contents)
        PGO_TRY(pgo_file_init(&input->stream, input->path));
    *file = pgo_file_share(&input->stream);
    return NULL;
}

/* Files that are easily named by mistake. */
static struct pgo_error *refuse_others(const struct pgo_file *file) {
    if (file->size >= SELFMAG && memcmp(file->bytes, ELFMAG, SELFMAG) == 0)
        return pgo_error_advise(pgo_error_create("%s: not a recording: it is a program", file->path),
                                "name it with -b");
    const struct pgo_format *format = NULL;
    pgo_error_destroy(pgo_format_of_file(file, &format));
    /* The headings of `perf script` may look like the lines of a profile that is text. */
    if (format != &pgo_format_llvm && format != &pgo_format_llvm_binary && format != &pgo_format_gcc)
        return NULL;
    return pgo_error_advise(pgo_error_create("%s: not a recording: it is a profile", file->path),
                            "`pgokit merge` converts profiles, and `pgokit refresh` adapts them");
}

struct pgo_error *pgo_gen_input_open(struct pgo_gen_input *input, const struct pgo_skim_options *options) {
    PGO_GUARD(pgo_file_deinit) struct pgo_file file = {0};
    PGO_TRY(open_file(input, &file));
    if (pgo_is_counts_file(&file))
        return pgo_ledger_read(&file, &input->ledger);
    if (!pgo_is_preaggregated(&file))
        return refuse_others(&file) ?: pgo_recording_open(&file, options, &input->recording);
    input->text = file;
    file = (struct pgo_file){0};
    return NULL;
}

void pgo_gen_input_close(struct pgo_gen_input *input) {
    pgo_history_destroy(input->history);
    pgo_recording_destroy(input->recording);
    pgo_file_deinit(&input->text);
    pgo_ledger_deinit(&input->ledger);
    *input = (struct pgo_gen_input){input->path, .stream = input->stream};
}

void pgo_gen_input_deinit(struct pgo_gen_input *input) {
    pgo_gen_input_close(input);
    pgo_file_deinit(&input->stream);
}
