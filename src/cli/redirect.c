#include "cli/redirect.h"

static ssize_t pass_on(void *context, const char *bytes, size_t size) {
    struct pgo_redirect *redirect = context;
    redirect->error = redirect->error ?: pgo_output_write(redirect->output, bytes, size);
    return (ssize_t)size;
}

struct pgo_error *pgo_redirect_start(struct pgo_redirect *redirect, const struct pgo_cli *cli) {
    if (!redirect->path || strcmp(redirect->path, "-") == 0)
        return NULL;
    PGO_TRY(pgo_cli_check_output(cli, redirect->path, cli->operands));
    PGO_TRY(pgo_output_create(redirect->path, &redirect->output));
    /* glibc lets a program assign to its standard streams. */
    redirect->original = stdout;
    stdout = fopencookie(redirect, "w", (cookie_io_functions_t){.write = pass_on});
    if (!stdout)
        g_error("out of memory");
    return NULL;
}

static void restore(struct pgo_redirect *redirect) {
    if (!redirect->original)
        return;
    fclose(stdout);
    stdout = g_steal_pointer(&redirect->original);
}

struct pgo_error *pgo_redirect_commit(struct pgo_redirect *redirect) {
    restore(redirect);
    PGO_TRY(g_steal_pointer(&redirect->error));
    return redirect->output ? pgo_output_commit(redirect->output) : NULL;
}

void pgo_redirect_deinit(struct pgo_redirect *redirect) {
    restore(redirect);
    pgo_error_destroy(redirect->error);
    pgo_output_destroy(redirect->output);
    g_free(redirect->path);
}
