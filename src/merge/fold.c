#include "merge/fold.h"

#include "base/turns.h"

void pgo_skipped_inputs_deinit(pgo_skipped_inputs *skipped) {
    PGO_FOREACH (error, *skipped)
        pgo_error_destroy(*error);
    PGO_FREE(*skipped);
}

struct pgo_error *pgo_check_addable(const char *path, const struct pgo_format *format,
                                    enum pgo_family family) {
    if (pgo_format_family(format) == family)
        return NULL;
    return pgo_error_advise(pgo_error_create("%s: it holds %s, which cannot be added to %s", path,
                                             pgo_family_describe(pgo_format_family(format)),
                                             pgo_family_describe(family)),
                            "merge each kind apart");
}

struct job {
    pgo_inputs inputs;
    const struct pgo_fold *fold;
    pgo_skipped_inputs *skipped;
    struct pgo_turns turns;
};

static struct pgo_error *read_input(const struct pgo_fold *fold, const struct pgo_input *input,
                                    unsigned worker, enum pgo_family *family, void **term) {
    PGO_GUARD(pgo_file_deinit) struct pgo_file storage = {0};
    const struct pgo_file *file;
    const struct pgo_format *format;
    PGO_TRY(pgo_input_open(input, &storage, &file));
    PGO_TRY(pgo_format_of_file(file, &format));
    *family = pgo_format_family(format);
    PGO_TRY(pgo_check_addable(file->path, format, fold->family));
    return fold->read(fold->sum, &(struct pgo_opened_input){file, format, input->weight, worker}, term);
}

static struct pgo_error *fold_input(void *context, size_t index, unsigned worker) {
    struct job *job = context;
    const struct pgo_fold *fold = job->fold;
    const struct pgo_input *input = &job->inputs.at[index];
    enum pgo_family family = fold->family;
    void *term = NULL;
    struct pgo_error *error = read_input(fold, input, worker, &family, &term);

    pgo_turns_wait(&job->turns, index);
    if (!error)
        error = fold->add(fold->sum, input, &term);
    else if (job->skipped && !input->is_required && family == fold->family)
        PGO_PUSH(*job->skipped, g_steal_pointer(&error));
    pgo_turns_pass(&job->turns, index + 1);
    if (term)
        fold->destroy(term);
    return error;
}

struct pgo_error *pgo_inputs_fold(pgo_inputs inputs, const struct pgo_fold *fold,
                                  const struct pgo_parallel *parallel, pgo_skipped_inputs *skipped) {
    struct job job = {.inputs = inputs, .fold = fold, .skipped = skipped};
    pgo_turns_init(&job.turns);
    struct pgo_error *error = pgo_parallel_for(parallel, "merging", inputs.len, fold_input, &job);
    pgo_turns_deinit(&job.turns);
    return error || !skipped || skipped->len < inputs.len ? error : g_steal_pointer(&skipped->at[0]);
}
