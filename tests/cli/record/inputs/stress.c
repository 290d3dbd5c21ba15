/* Does, in many threads at once, all that a tracer could disturb, and checks every result.
 * Usage: stress THREADS ROUNDS. It prints the same whenever nothing has interfered. */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHECK(condition)                                              \
    do {                                                              \
        if (!(condition)) {                                           \
            printf("failed: %s (%s)\n", #condition, strerror(errno)); \
            exit(1);                                                  \
        }                                                             \
    } while (0)

enum { MAX_THREADS = 64, SIZE = 1 << 19, THIRD = SIZE / 3, CALLS = 8 };

static long rounds;
static unsigned char pattern[SIZE];
static atomic_ulong handled, checksum;

static void compute(unsigned long seed, int steps) {
    for (int i = 0; i < steps; i++)
        seed = seed % 2 ? 3 * seed + i : seed / 2;
    checksum += seed;
}

static void on_signal(int number) {
    compute(number, 1000);
    handled++;
}

/* Each of these calls fails with EINTR if its thread is merely stopped. */
static void time_out(const int *sockets, int poller) {
    const struct timespec moment = {0, 20000};
    struct epoll_event event;
    sigset_t never;
    sigemptyset(&never);
    sigaddset(&never, SIGUSR2);
    char byte;
    for (int i = 0; i < CALLS; i++) {
        compute(i, 3000);
        CHECK(sigtimedwait(&never, NULL, &moment) == -1 && errno == EAGAIN);
        compute(i, 3000);
        CHECK(nanosleep(&moment, NULL) == 0);
    }
    compute(1, 10000);
    CHECK(epoll_wait(poller, &event, 1, 1) == 0);
    compute(2, 10000);
    CHECK(recv(sockets[0], &byte, 1, 0) == -1 && errno == EAGAIN);
}

static void take_signals(void) {
    for (int i = 0; i < 8 * CALLS; i++) {
        compute(i, 1000);
        CHECK(pthread_kill(pthread_self(), SIGRTMIN) == 0);
    }
}

/* Its SIGCHLD is ignored, and so must wake nobody. */
static void run_child(long round) {
    /* posix_spawn() blocks signals for a moment, and that alone can send a SIGCHLD to another thread. */
    pid_t child = vfork(); /* NOLINT(bugprone-unsafe-functions,clang-analyzer-security.insecureAPI.vfork) */
    if (child == 0) {
        execl("/bin/sh", "sh", "-c", round % 2 ? "exit 7" : "kill -TERM $$", NULL);
        _exit(127);
    }
    int status;
    CHECK(waitpid(child, &status, 0) == child);
    CHECK(round % 2 ? WEXITSTATUS(status) == 7 : WTERMSIG(status) == SIGTERM);
}

/* From here on, each call comes back short if its thread is merely stopped. */
static void generate(unsigned char *buffer, int zeros) {
    memset(buffer, 1, SIZE);
    CHECK(read(zeros, buffer, SIZE) == SIZE && !memchr(buffer, 1, SIZE));
    CHECK(getrandom(buffer, SIZE / 4, 0) == SIZE / 4);
}

struct channel {
    int pipe[2], sockets[2];
};

static void *send_all(void *context) {
    const struct channel *channel = context;
    struct iovec parts[] = {{pattern, THIRD}, {NULL, 0}, {pattern + THIRD, SIZE - THIRD}};
    CHECK(write(channel->pipe[1], pattern, SIZE) == SIZE);
    CHECK(writev(channel->pipe[1], parts, 3) == SIZE);
    CHECK(send(channel->sockets[1], pattern, SIZE, 0) == SIZE);
    CHECK(sendmsg(channel->sockets[1], &(struct msghdr){.msg_iov = parts, .msg_iovlen = 3}, 0) == SIZE);
    return NULL;
}

static void check_pattern(unsigned char *buffer) {
    CHECK(memcmp(buffer, pattern, SIZE) == 0);
    memset(buffer, 0, SIZE);
}

static void transfer(unsigned char *buffer, struct channel *channel) {
    pthread_t sender;
    CHECK(pthread_create(&sender, NULL, send_all, channel) == 0);
    for (int i = 0; i < 2; i++) {
        for (ssize_t done = 0, size; done < SIZE; done += size)
            CHECK((size = read(channel->pipe[0], buffer + done, SIZE - done)) > 0);
        check_pattern(buffer);
    }
    CHECK(recv(channel->sockets[0], buffer, SIZE, MSG_WAITALL) == SIZE);
    check_pattern(buffer);
    struct iovec parts[] = {{buffer, THIRD}, {buffer + THIRD, SIZE - THIRD}};
    CHECK(recvmsg(channel->sockets[0], &(struct msghdr){.msg_iov = parts, .msg_iovlen = 2}, MSG_WAITALL) ==
          SIZE);
    check_pattern(buffer);
    pthread_join(sender, NULL);
}

static void *work(void *number) {
    struct channel channel;
    int quiet[2], poller = epoll_create1(0), zeros = open("/dev/zero", O_RDONLY);
    CHECK(pipe(channel.pipe) == 0 && socketpair(AF_UNIX, SOCK_STREAM, 0, channel.sockets) == 0);
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, quiet) == 0);
    CHECK(setsockopt(quiet[0], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){0, 1}, sizeof(struct timeval)) ==
          0);
    unsigned char *buffer = malloc(SIZE);
    for (long round = 0; round < rounds; round++) {
        compute((unsigned long)number + round, 100000);
        time_out(quiet, poller);
        take_signals();
        generate(buffer, zeros);
        transfer(buffer, &channel);
        if (round % 8 == 1)
            run_child(round + (long)number);
    }
    free(buffer);
    return NULL;
}

int main(int argc, char **argv) {
    CHECK(argc == 3);
    long thread_count = strtol(argv[1], NULL, 10);
    rounds = strtol(argv[2], NULL, 10);
    CHECK(thread_count <= MAX_THREADS);
    for (int i = 0; i < SIZE; i++)
        pattern[i] = i % 251;
    signal(SIGRTMIN, on_signal);
    pthread_t threads[MAX_THREADS];
    for (long i = 0; i < thread_count; i++)
        CHECK(pthread_create(&threads[i], NULL, work, (void *)i) == 0);
    for (long round = 0; round < 2 * rounds + thread_count; round++) {
        compute(round, 300000);
        run_child(round);
    }
    for (long i = 0; i < thread_count; i++)
        pthread_join(threads[i], NULL);
    printf("%lu signals, checksum %lx\n", handled, checksum);
}
