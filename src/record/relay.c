#include "record/relay.h"

#include "record/proc.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* Carries the number of a signal that the front has received; without one, it tells of the front's death. */
#define FROM_FRONT SIGRTMIN

static sigset_t awaited_signals(void) {
    const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGCHLD, FROM_FRONT};
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        sigaddset(&set, numbers[i]);
    return set;
}

static void become_tracer(void) {
    sigset_t all;
    sigfillset(&all);
    sigdelset(&all, SIGSEGV); /* blocked, it would bypass a sanitizer's report */
    sigprocmask(SIG_BLOCK, &all, NULL);
    prctl(PR_SET_PDEATHSIG, FROM_FRONT);
    /* `killall pgokit` should find only the front. */
    prctl(PR_SET_NAME, "pgo-tracer");
}

struct pgo_error *pgo_relay_fork(struct pgo_relay *relay) {
    *relay = (struct pgo_relay){.front = getpid()};
    sigemptyset(&relay->seen);
    struct sigaction hangup;
    sigaction(SIGHUP, NULL, &hangup);
    relay->ignores_hangup = hangup.sa_handler == SIG_IGN;
    relay->ignores_children = signal(SIGCHLD, SIG_DFL) == SIG_IGN;
    const sigset_t awaited = awaited_signals();
    sigprocmask(SIG_BLOCK, &awaited, &relay->mask);

    relay->verdict =
        mmap(NULL, sizeof *relay->verdict, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (relay->verdict == MAP_FAILED || (relay->tracer = fork()) < 0)
        return pgo_error_from_errno("the tracer", "start");
    if (!relay->tracer)
        become_tracer();
    return NULL;
}

struct pgo_error *pgo_relay_serve(struct pgo_relay *relay, int *status) {
    const sigset_t awaited = awaited_signals();
    pgo_relay_release_pipes(STDERR_FILENO, STDERR_FILENO);
    *status = 0;
    while (!relay->verdict->is_immediate && waitpid(relay->tracer, status, WNOHANG) == 0) {
        int signal = sigwaitinfo(&awaited, NULL);
        if (signal > 0 && signal != SIGCHLD)
            sigqueue(relay->tracer, FROM_FRONT, (union sigval){.sival_int = signal});
    }
    if (WIFSIGNALED(*status))
        return pgo_error_advise(
            pgo_error_create("the tracer was ended by a signal: %s", g_strsignal(WTERMSIG(*status))), "%s",
            WTERMSIG(*status) == SIGSYS ? "allow ptrace and process_vm_readv in the seccomp profile"
                                        : "record again; the program, if it had started, runs on");
    if (*status == 0)
        *status = relay->verdict->status;
    return NULL;
}

void pgo_relay_dismiss_front(struct pgo_relay *relay) {
    pgo_relay_release_pipes(-1, -1);
    relay->verdict->is_immediate = true;
    kill(relay->front, SIGCHLD);
}

/* Files stay open, since closing one would drop the locks that an exec has handed down. */
void pgo_relay_release_pipes(int first_kept, int last_kept) {
    PGO_LOCAL(pgo_pids, descriptors);
    pgo_proc_list(getpid(), "fd", &descriptors);
    int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    if (null < 0)
        return;
    struct stat file;
    PGO_FOREACH (fd, descriptors)
        if (fstat(*fd, &file) == 0 && (S_ISFIFO(file.st_mode) || S_ISSOCK(file.st_mode)) &&
            (*fd < first_kept || *fd > last_kept))
            dup2(null, *fd);
    close(null);
}

void pgo_relay_restore_signals(const struct pgo_relay *relay) {
    signal(SIGCHLD, relay->ignores_children ? SIG_IGN : SIG_DFL);
    sigprocmask(SIG_SETMASK, &relay->mask, NULL);
}

static bool ends_recording(const struct pgo_relay *relay, int signal) {
    return signal == SIGINT || signal == SIGTERM || (signal == SIGHUP && !relay->ignores_hangup);
}

/* A signal for the process group, such as Ctrl-C, also reaches the tracer, and ahead of the front's word of
 * it. That tells it from one for the front alone. */
struct pgo_relay_news pgo_relay_wait(struct pgo_relay *relay, int64_t nanoseconds) {
    const sigset_t awaited = awaited_signals();
    const struct timespec timeout = {nanoseconds / PGO_SECOND, nanoseconds % PGO_SECOND};
    siginfo_t info;
    int signal = sigtimedwait(&awaited, &info, &timeout);
    struct pgo_relay_news news = {0};
    if (signal == FROM_FRONT && info.si_code == SI_QUEUE) {
        news.signal = signal = info.si_value.sival_int;
        news.is_for_group = sigismember(&relay->seen, signal);
        sigdelset(&relay->seen, signal);
    } else if (signal > 0) {
        sigaddset(&relay->seen, signal);
    }
    news.front_has_died = signal != SIGCHLD && getppid() != relay->front;
    news.ends_recording = news.front_has_died || ends_recording(relay, signal);
    return news;
}
