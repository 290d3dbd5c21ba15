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

/* How a run of the helper ended. */
struct outcome {
    int status;
    char *complaint; /* its standard error */
};

static void outcome_deinit(struct outcome *outcome) {
    g_free(outcome->complaint);
}

static bool exited_with(const struct outcome *outcome, int status) {
    return WIFEXITED(outcome->status) && WEXITSTATUS(outcome->status) == status;
}

static bool died_of(const struct outcome *outcome, int signal) {
    return WIFSIGNALED(outcome->status) && WTERMSIG(outcome->status) == signal;
}

/* The helper's standard output goes to `answer`, unless that is NULL. */
static struct pgo_error *spawn(const char *request, char *const *arguments, const char *path, char **answer,
                               struct outcome *ret) {
    g_autofree char *helper = NULL;
    PGO_TRY(pgo_ir_locate_helper(path, &helper));
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, helper, request, NULL);
    g_strv_builder_addv(builder, (const char **)arguments);
    g_auto(GStrv) command = g_strv_builder_end(builder);

    /* The module may be "-" or /dev/fd/N. Leaving descriptors open also lets GLib use posix_spawn(). */
    GSpawnFlags flags = G_SPAWN_CHILD_INHERITS_STDIN | G_SPAWN_LEAVE_DESCRIPTORS_OPEN;
    g_autoptr(GError) failure = NULL;
    if (!g_spawn_sync(NULL, command, NULL, flags, NULL, NULL, answer, &ret->complaint, &ret->status,
                      &failure))
        return pgo_error_advise(pgo_error_create("%s: cannot read LLVM IR: %s", path, failure->message),
                                PGO_IR_REINSTALL);
    if (died_of(ret, PGO_IR_OUT_OF_PATIENCE))
        return pgo_error_advise(
            pgo_error_create("%s: invalid IR: LLVM's verifier goes round in circles on it", path),
            "emit it again");
    return exited_with(ret, PGO_IR_REFUSED) ? refusal(path, ret->complaint) : NULL;
}

/* The helper had no say: the complaint comes from LLVM or the dynamic linker, and may be empty. */
static struct pgo_error *breakdown(const char *path, const struct outcome *outcome) {
    char *complaint = outcome->complaint;
    complaint[strcspn(g_strchug(complaint), "\n")] = '\0';
    if (exited_with(outcome, LIBRARY_MISSING))
        return pgo_error_advise(pgo_error_create("%s: cannot read LLVM IR: %s", path, complaint),
                                "install LLVM %d's shared library (on Debian, libllvm%d)",
                                PGO_IR_LLVM_VERSION, PGO_IR_LLVM_VERSION);

    /* Jobs verify a module while they work on it, or afterwards, so damage may have struck first. */
    PGO_GUARD(outcome_deinit) struct outcome inquest = {.status = -1};
    if (!died_of(outcome, SIGKILL) && strcmp(path, "-") != 0 && g_file_test(path, G_FILE_TEST_IS_REGULAR))
        PGO_TRY(spawn(PGO_IR_VALIDATE, (char *[]){(char *)path, NULL}, path, NULL, &inquest));

    g_autofree char *ending = WIFSIGNALED(outcome->status)
                                  ? g_strdup(g_strsignal(WTERMSIG(outcome->status)))
                                  : g_strdup_printf("exit status %d", WEXITSTATUS(outcome->status));
    struct pgo_error *error = pgo_error_create("%s: pgokit-ir crashed on it (%s)%s%s", path, ending,
                                               *complaint ? ": " : "", complaint);
    if (died_of(outcome, SIGKILL))
        return pgo_error_advise(
            error,
            "memory may have run out: give it more or, of several modules, read fewer at once, with -j");
    if (inquest.status == 0)
        return pgo_error_advise(
            error, "LLVM's verifier accepts the module. If `opt` can handle it too, report this");
    return pgo_error_advise(error, "the module is probably damaged: emit it again");
}

struct pgo_error *pgo_ir_ask_helper(const char *keys, const char *path, char **ret) {
    PGO_GUARD(outcome_deinit) struct outcome outcome = {0};
    PGO_TRY(spawn(PGO_IR_DESCRIBE, (char *[]){(char *)keys, (char *)path, NULL}, path, ret, &outcome));
    return outcome.status == 0 ? NULL : breakdown(path, &outcome);
}

struct pgo_error *pgo_ir_run_command(char *const *arguments, const char *path, bool *check_failed) {
    PGO_GUARD(outcome_deinit) struct outcome outcome = {0};
    PGO_TRY(spawn(PGO_IR_RUN, arguments, path, NULL, &outcome));
    /* Whoever read the output has had enough. */
    if (died_of(&outcome, SIGPIPE))
        raise(SIGPIPE);
    *check_failed = exited_with(&outcome, PGO_IR_CHECK_FAILED);
    if (outcome.status != 0 && !*check_failed)
        return breakdown(path, &outcome);
    fputs(outcome.complaint, stderr);
    return NULL;
}
