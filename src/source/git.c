#include "source/git.h"

#include "base/guard.h"

#include <errno.h>
#include <stdio.h>
#include <sys/wait.h>

/* Git's streams are nameless files: unlike pipes, they cannot fill up or break. */
struct streams {
    FILE *input, *output, *messages;
};

static void close_streams(struct streams *streams) {
    g_clear_pointer(&streams->input, fclose);
    g_clear_pointer(&streams->output, fclose);
    g_clear_pointer(&streams->messages, fclose);
}

static struct pgo_error *failure_in(const char *folder, const char *subcommand, FILE *messages) {
    char line[256];
    if (fseek(messages, 0, SEEK_SET) != 0 || !fgets(line, sizeof line, messages))
        return pgo_error_create("%s: `git %s` failed", folder, subcommand);
    return pgo_error_create("%s: `git %s` says \"%s\"", folder, subcommand, g_strchomp(line));
}

/* NOLINTBEGIN(clang-analyzer-unix.Stream): the analyzer does not see the scope guard. */
struct pgo_error *pgo_git_run(const char *folder, const char *const *arguments, const char *input,
                              GBytes **output) {
    PGO_GUARD(close_streams) struct streams streams = {tmpfile(), tmpfile(), tmpfile()};
    if (!streams.input || !streams.output || !streams.messages || fputs(input ?: "", streams.input) < 0 ||
        fseek(streams.input, 0, SEEK_SET) != 0)
        return pgo_error_advise(pgo_error_from_errno(folder, "make a temporary file for Git"),
                                "free some space in /tmp");

    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add(builder, "git");
    g_strv_builder_addv(builder, (const char **)arguments);
    g_auto(GStrv) command = g_strv_builder_end(builder);
    g_autoptr(GError) failure = NULL;
    GPid child;
    if (!g_spawn_async_with_fds(folder, command, NULL, G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD, NULL,
                                NULL, &child, fileno(streams.input), fileno(streams.output),
                                fileno(streams.messages), &failure))
        return pgo_error_advise(pgo_error_create("%s: cannot run Git: %s", folder, failure->message),
                                "install Git, or give the old sources as a folder");
    int status = -1;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    if (status != 0)
        return failure_in(folder, arguments[0], streams.messages);

    g_autoptr(GMappedFile) mapping = g_mapped_file_new_from_fd(fileno(streams.output), FALSE, &failure);
    if (!mapping)
        return pgo_error_create("%s: cannot read Git's output: %s", folder, failure->message);
    *output = g_mapped_file_get_bytes(mapping);
    return NULL;
}
/* NOLINTEND(clang-analyzer-unix.Stream) */
