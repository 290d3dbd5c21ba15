/* Stops children at the worst moments, which the recorder hits only by chance, and checks what they see. */
#include "record/hold.h"
#include "record/proc.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SIZE = 1 << 20, PART = 1000 };

/* What a child's call returned, as its exit status. */
enum outcome { WHOLE = 10, SHORT, INTERRUPTED, WRONG };

struct fixture {
    struct pgo_holds holds;
    pid_t child;
    int ours, theirs; /* the ends of a socket */
    uint8_t *pattern;
};

typedef enum outcome call(const struct fixture *fixture);

static enum outcome outcome_of(ssize_t result, ssize_t whole) {
    if (result < 0)
        return errno == EINTR ? INTERRUPTED : WRONG;
    return result == whole ? WHOLE : SHORT;
}

static enum outcome poll_socket(const struct fixture *fixture) {
    int poller = epoll_create1(0);
    struct epoll_event event = {.events = EPOLLIN};
    epoll_ctl(poller, EPOLL_CTL_ADD, fixture->theirs, &event);
    return outcome_of(epoll_wait(poller, &event, 1, -1), 1);
}

static enum outcome write_buffer(const struct fixture *fixture) {
    return outcome_of(write(fixture->theirs, fixture->pattern, SIZE), SIZE);
}

static enum outcome write_vector(const struct fixture *fixture) {
    uint8_t *at = fixture->pattern;
    const struct iovec parts[] = {{at, PART}, {at + PART, SIZE / 2 - PART}, {0}, {at + SIZE / 2, SIZE / 2}};
    return outcome_of(writev(fixture->theirs, parts, G_N_ELEMENTS(parts)), SIZE);
}

static enum outcome send_file(const struct fixture *fixture) {
    int file = memfd_create("pattern", 0);
    if (write(file, fixture->pattern, SIZE) != SIZE)
        return WRONG;
    return outcome_of(sendfile(fixture->theirs, file, &(off_t){0}, SIZE), SIZE);
}

/* It asks for more than the pipe holds, and must not wait for that. */
static enum outcome splice_pipe(const struct fixture *fixture) {
    int ends[2];
    if (pipe(ends) != 0 || fcntl(ends[1], F_SETPIPE_SZ, SIZE) < 0 ||
        write(ends[1], fixture->pattern, SIZE) != SIZE)
        return WRONG;
    return outcome_of(splice(ends[0], NULL, fixture->theirs, NULL, SIZE + 1, 0), SIZE);
}

static enum outcome send_messages(const struct fixture *fixture) {
    enum { COUNT = 64 };
    struct iovec parts[COUNT];
    struct mmsghdr messages[COUNT];
    for (size_t i = 0; i < COUNT; i++) {
        parts[i] = (struct iovec){fixture->pattern + i * (SIZE / COUNT), SIZE / COUNT};
        messages[i] = (struct mmsghdr){.msg_hdr = {.msg_iov = &parts[i], .msg_iovlen = 1}};
    }
    return outcome_of(sendmmsg(fixture->theirs, messages, COUNT, 0), COUNT);
}

static enum outcome receive_messages(const struct fixture *fixture) {
    uint8_t bytes[2 * PART];
    struct iovec parts[] = {{bytes, PART}, {bytes + PART, PART}};
    struct mmsghdr messages[] = {{.msg_hdr = {.msg_iov = &parts[0], .msg_iovlen = 1}},
                                 {.msg_hdr = {.msg_iov = &parts[1], .msg_iovlen = 1}}};
    int count = recvmmsg(fixture->theirs, messages, 2, 0, NULL);
    return count == 2 && memcmp(bytes, fixture->pattern, sizeof bytes) != 0 ? WRONG : outcome_of(count, 2);
}

static enum outcome receive_all(const struct fixture *fixture) {
    uint8_t bytes[2 * PART];
    ssize_t size = recv(fixture->theirs, bytes, sizeof bytes, MSG_WAITALL);
    return size > 0 && memcmp(bytes, fixture->pattern, size) != 0 ? WRONG : outcome_of(size, sizeof bytes);
}

static void die_on_sendto(void) {
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_sendto, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    g_assert_no_errno(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
    g_assert_no_errno(
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){G_N_ELEMENTS(rules), rules}));
}

static enum outcome write_in_sandbox(const struct fixture *fixture) {
    die_on_sendto();
    return write_buffer(fixture);
}

static enum outcome send_message_in_sandbox(const struct fixture *fixture) {
    die_on_sendto();
    const struct msghdr message = {.msg_iov = &(struct iovec){fixture->pattern, SIZE}, .msg_iovlen = 1};
    enum outcome outcome = outcome_of(sendmsg(fixture->theirs, &message, 0), SIZE);
    return poll_socket(fixture) == WHOLE ? outcome : WRONG;
}

static void handle(G_GNUC_UNUSED int signal) {}

static bool child_is_asleep(const struct fixture *fixture) {
    g_autofree char *stat = pgo_proc_read(fixture->child, "stat");
    return strstr(stat, ") S ");
}

/* Gives the child's wait status once it has ended, or else -1. */
static int serve(struct fixture *fixture) {
    int status;
    struct user_regs_struct registers;
    if (waitpid(fixture->child, &status, WNOHANG | __WALL) <= 0) {
        g_usleep(100);
        return -1;
    }
    if (pgo_hold_update(&fixture->holds, fixture->child, status, &registers) == PGO_HOLD_READY)
        pgo_hold_release(&fixture->holds, fixture->child);
    return WIFSTOPPED(status) ? -1 : status;
}

static void serve_until_asleep(struct fixture *fixture) {
    while (!child_is_asleep(fixture))
        g_assert_cmpint(serve(fixture), ==, -1);
}

/* Starts a child, lets it block in `blocking_call`, and stops it there. */
static void start(struct fixture *fixture, call *blocking_call, size_t bytes_to_send) {
    int ends[2];
    bool has_messages = blocking_call == send_messages || blocking_call == receive_messages;
    g_assert_no_errno(socketpair(AF_UNIX, has_messages ? SOCK_DGRAM : SOCK_STREAM, 0, ends));
    *fixture = (struct fixture){.ours = ends[0], .theirs = ends[1], .pattern = g_malloc(SIZE)};
    for (int i = 0; i < SIZE; i++)
        fixture->pattern[i] = i % 251;
    pgo_holds_init(&fixture->holds);
    if (bytes_to_send)
        g_assert_cmpint(write(fixture->ours, fixture->pattern, bytes_to_send), ==, bytes_to_send);
    if ((fixture->child = fork()) == 0) {
        signal(SIGUSR1, handle);
        signal(SIGPIPE, SIG_DFL); /* GLib's tests ignore it */
        _exit(blocking_call(fixture));
    }
    serve_until_asleep(fixture);
    g_assert_true(pgo_hold_request(&fixture->holds, fixture->child));
    serve_until_asleep(fixture);
}

static void finish(struct fixture *fixture, enum outcome expected) {
    int status;
    while ((status = serve(fixture)) == -1)
        continue;
    g_assert_cmpint(WEXITSTATUS(status), ==, expected);
    g_assert_false(pgo_holds_sweep(&fixture->holds));
    pgo_holds_deinit(&fixture->holds);
    close(fixture->ours);
    close(fixture->theirs);
    g_free(fixture->pattern);
}

static void read_pattern(struct fixture *fixture) {
    g_autofree uint8_t *bytes = g_malloc(SIZE);
    for (size_t done = 0; done < SIZE;) {
        ssize_t size = recv(fixture->ours, bytes + done, SIZE - done, MSG_DONTWAIT);
        if (size > 0)
            done += size;
        else
            g_assert_cmpint(serve(fixture), ==, -1);
    }
    g_assert_cmpmem(bytes, SIZE, fixture->pattern, SIZE);
}

static void test_no_eintr(void) {
    struct fixture fixture;
    start(&fixture, poll_socket, 0);
    g_assert_cmpuint(pgo_proc_status(fixture.child, "TracerPid", 10), ==, 0);
    g_assert_cmpint(write(fixture.ours, "", 1), ==, 1);
    finish(&fixture, WHOLE);
}

static void test_writes(void) {
    call *const calls[] = {write_buffer, write_vector,  send_file,
                           splice_pipe,  send_messages, write_in_sandbox};
    for (size_t i = 0; i < G_N_ELEMENTS(calls); i++) {
        struct fixture fixture;
        start(&fixture, calls[i], 0);
        read_pattern(&fixture);
        finish(&fixture, WHOLE);
    }
}

static void test_closed_peer(void) {
    struct fixture fixture;
    start(&fixture, write_buffer, 0);
    g_assert_no_errno(shutdown(fixture.ours, SHUT_RDWR));
    finish(&fixture, SHORT);
}

/* The rest of a sendmsg() goes by sendto(). A short count is better than death. */
static void test_forbidden_repeat(void) {
    struct fixture fixture;
    start(&fixture, send_message_in_sandbox, 0);
    g_assert_cmpint(write(fixture.ours, "", 1), ==, 1);
    finish(&fixture, SHORT);
}

static void test_reception(void) {
    call *const calls[] = {receive_all, receive_messages};
    for (size_t i = 0; i < G_N_ELEMENTS(calls); i++) {
        struct fixture fixture;
        start(&fixture, calls[i], PART);
        g_assert_cmpint(write(fixture.ours, fixture.pattern + PART, PART), ==, PART);
        finish(&fixture, WHOLE);
    }
}

static void test_ignored_signal(void) {
    struct fixture fixture;
    start(&fixture, write_buffer, 0);
    kill(fixture.child, SIGWINCH);
    serve_until_asleep(&fixture);
    kill(fixture.child, SIGCONT);
    serve_until_asleep(&fixture);
    read_pattern(&fixture);
    finish(&fixture, WHOLE);
}

static void test_handled_signal(void) {
    struct fixture fixture;
    start(&fixture, write_buffer, 0);
    kill(fixture.child, SIGUSR1);
    finish(&fixture, SHORT);
}

static void test_job_control(void) {
    struct fixture fixture;
    start(&fixture, receive_all, PART);
    kill(fixture.child, SIGSTOP);
    while (pgo_is_held(&fixture.holds, fixture.child))
        g_assert_cmpint(serve(&fixture), ==, -1);
    kill(fixture.child, SIGCONT);
    finish(&fixture, SHORT);
}

static void *idle(void *unused) {
    pause();
    return unused;
}

static enum outcome exec_beside_a_thread(const struct fixture *fixture) {
    pthread_t thread;
    pthread_create(&thread, NULL, idle, NULL);
    char go;
    if (read(fixture->theirs, &go, 1) == 1)
        execl("/bin/sh", "sh", "-c", "exit 10" /* WHOLE */, NULL);
    return WRONG;
}

/* The exec waits for us to reap the held thread, so a request must not wait for the exec. */
static void test_exec_beside_a_held_thread(void) {
    struct fixture fixture;
    start(&fixture, exec_beside_a_thread, 0);
    PGO_LOCAL(pgo_pids, threads);
    for (; threads.len < 2; serve(&fixture)) {
        threads.len = 0;
        pgo_proc_list(fixture.child, "task", &threads);
    }
    pid_t other = threads.at[1];
    g_assert_true(pgo_hold_request(&fixture.holds, other));
    g_assert_cmpint(write(fixture.ours, "", 1), ==, 1);
    for (struct pgo_thread_state state; pgo_proc_state(other, &state) && !state.has_ended;)
        serve(&fixture);

    g_assert_false(pgo_hold_request(&fixture.holds, fixture.child));
    g_assert_cmpint(errno, ==, EAGAIN);
    g_assert_cmpint(waitpid(other, NULL, __WALL), ==, other);
    finish(&fixture, WHOLE);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/hold/no-eintr", test_no_eintr);
    g_test_add_func("/hold/writes", test_writes);
    g_test_add_func("/hold/closed-peer", test_closed_peer);
    g_test_add_func("/hold/forbidden-repeat", test_forbidden_repeat);
    g_test_add_func("/hold/reception", test_reception);
    g_test_add_func("/hold/ignored-signal", test_ignored_signal);
    g_test_add_func("/hold/handled-signal", test_handled_signal);
    g_test_add_func("/hold/job-control", test_job_control);
    g_test_add_func("/hold/exec-beside-a-held-thread", test_exec_beside_a_held_thread);
    return g_test_run();
}
