#include "ir/launch.h"

#include "ir/locate.h"
#include "ir/protocol.h"

#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>

/* The status with which the dynamic linker gives up. */
enum { LIBRARY_MISSING = 127 };

static struct pgo_error *refusal(const char *path, const char *complaint) {
    const char *mark = strstr(complaint, PGO_IR_REFUSAL_MARK);
    const char *answer = mark ? mark + strlen(PGO_IR_REFUSAL_MARK) : "";
    struct pgo_origin origin = {(const uint8_t *)answer, path, PGO_IR_REINSTALL};
    struct pgo_cursor in = pgo_cursor_over(&origin, strlen(answer));
    uint32_t message_len, remedy_len;
    const char *message = pgo_ir_receive_string(&in, &message_len);
    const char *remedy = pgo_ir_receive_string(&in, &remedy_len);
    if (in.failed)
        return pgo_error_advise(pgo_error_create("%s: pgokit-ir did not understand the request", path),
                                PGO_IR_REINSTALL);
    struct pgo_error *error = pgo_error_create("%.*s", (int)message_len, message);
    return remedy_len ? pgo_error_advise(error, "%.*s", (int)remedy_len, remedy) : error;
}

/* The helper had no say: `complaint` comes from LLVM or the dynamic linker, and may be empty. */
static struct pgo_error *breakdown(const char *path, int status, char *complaint) {
    complaint[strcspn(g_strchug(complaint), "\n")] = '\0';
    if (WIFEXITED(status) && WEXITSTATUS(status) == LIBRARY_MISSING)
        return pgo_error_advise(pgo_error_create("%s: cannot read LLVM IR: %s", path, complaint),
                                "install LLVM %d's shared library (on Debian, libllvm%d)",
                                PGO_IR_LLVM_VERSION, PGO_IR_LLVM_VERSION);

    g_autofree char *ending = WIFSIGNALED(status) ? g_strdup(g_strsignal(WTERMSIG(status)))
                                                  : g_strdup_printf("exit status %d", WEXITSTATUS(status));
    struct pgo_error *error = pgo_error_create("%s: pgokit-ir crashed on it (%s)%s%s", path, ending,
                                               *complaint ? ": " : "", complaint);
    if (WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL)
        return pgo_error_advise(error, "memory may have run out: read fewer modules at once, with -j");
    return pgo_error_advise(error, "the module is probably damaged: check it with `opt -passes=verify "
                                   "-disable-output`, and emit it again");
}

/* The helper's standard output goes to `answer`. If that is NULL, the helper stands in for this program. */
static struct pgo_error *run_helper(const char *request, char *const *arguments, const char *path,
                                    char **answer, bool *check_failed) {
    g_autofree char *helper = NULL;
    PGO_TRY(pgo_ir_locate_helper(path, &helper));
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, helper, request, NULL);
    g_strv_builder_addv(builder, (const char **)arguments);
    g_auto(GStrv) command = g_strv_builder_end(builder);

    /* The module may be "-" or /dev/fd/N. Leaving descriptors open also lets GLib use posix_spawn(). */
    GSpawnFlags flags = G_SPAWN_CHILD_INHERITS_STDIN | G_SPAWN_LEAVE_DESCRIPTORS_OPEN;
    g_autofree char *complaint = NULL;
    g_autoptr(GError) failure = NULL;
    int status;
    if (!g_spawn_sync(NULL, command, NULL, flags, NULL, NULL, answer, &complaint, &status, &failure))
        return pgo_error_advise(pgo_error_create("%s: cannot read LLVM IR: %s", path, failure->message),
                                PGO_IR_REINSTALL);
    if (WIFEXITED(status) && WEXITSTATUS(status) == PGO_IR_REFUSED)
        return refusal(path, complaint);
    /* Whoever read the output has had enough. */
    if (!answer && WIFSIGNALED(status) && WTERMSIG(status) == SIGPIPE)
        raise(SIGPIPE);
    *check_failed = WIFEXITED(status) && WEXITSTATUS(status) == PGO_IR_CHECK_FAILED;
    if (status != 0 && !*check_failed)
        return breakdown(path, status, complaint);
    if (!answer)
        fputs(complaint, stderr);
    return NULL;
}

struct pgo_error *pgo_ir_ask_helper(const char *keys, const char *path, char **ret) {
    return run_helper(PGO_IR_DESCRIBE, (char *[]){(char *)keys, (char *)path, NULL}, path, ret,
                      &(bool){false});
}

struct pgo_error *pgo_ir_run_command(char *const *arguments, const char *path, bool *check_failed) {
    return run_helper(PGO_IR_RUN, arguments, path, NULL, check_failed);
}
