#include "base/output.h"

#include "base/file.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

struct pgo_output {
    char *path;      /* for messages */
    char *target;    /* with symbolic links followed; NULL when writing directly */
    char *temporary; /* the file's name until it replaces the target, if it has one */
    int fd;
    bool is_terminal;
};

struct pgo_error *pgo_output_spare(const char *path, const char *const *inputs) {
    for (; inputs && *inputs; inputs++)
        if (pgo_same_file(*inputs, path))
            return pgo_error_advise(pgo_error_create("%s: the output would replace this input", path),
                                    "write elsewhere");
    return NULL;
}

static struct pgo_error *write_error(const struct pgo_output *output) {
    return pgo_error_advise(pgo_error_from_errno(output->path, "write"),
                            output->target ? "check that its folder exists, is writable and has free space"
                                           : "check where it leads, or name an ordinary file");
}

/* Unlike realpath(), it follows a link to a file that does not exist yet. */
static char *follow_links(const char *path) {
    enum { MAX_LINKS = 40 };
    char *current = g_strdup(path), *next;
    for (int i = 0; i < MAX_LINKS && (next = g_file_read_link(current, NULL)); i++) {
        g_autofree char *link = current, *folder = g_path_get_dirname(link), *target = next;
        current = g_path_is_absolute(target) ? g_strdup(target) : g_build_filename(folder, target, NULL);
    }
    return current;
}

static char *descriptor_path(int fd) {
    return g_strdup_printf("/proc/self/fd/%d", fd);
}

/* A file without a name vanishes when its writer is killed. Naming it later takes /proc: see open(2). */
static int open_nameless(const char *folder, mode_t mode) {
    int fd = open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, mode);
    g_autofree char *path = descriptor_path(fd);
    if (fd < 0 || access(path, F_OK) == 0)
        return fd;
    close(fd);
    return -1;
}

static char *temporary_beside(const char *target) {
    g_autofree char *folder = g_path_get_dirname(target);
    uint64_t tag;
    if (getrandom(&tag, sizeof tag, GRND_NONBLOCK) < 0)
        tag = gettid();
    return g_strdup_printf("%s/.pgokit-%" PRIx64, folder, tag);
}

static int open_temporary(struct pgo_output *output, mode_t mode) {
    output->target = follow_links(output->path);
    g_autofree char *folder = g_path_get_dirname(output->target);
    int fd = open_nameless(folder, mode);
    if (fd < 0) {
        g_autofree char *temporary = temporary_beside(output->target);
        fd = open(temporary, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, mode);
        if (fd < 0)
            return fd;
        output->temporary = g_steal_pointer(&temporary);
    }
    return fd;
}

/* A link cannot replace a file, so a nameless one goes by way of a temporary name too. */
static struct pgo_error *give_name(struct pgo_output *output) {
    g_autofree char *path = descriptor_path(output->fd), *temporary = temporary_beside(output->target);
    if (linkat(AT_FDCWD, path, AT_FDCWD, temporary, AT_SYMLINK_FOLLOW) != 0)
        return write_error(output);
    output->temporary = g_steal_pointer(&temporary);
    return NULL;
}

/* What a slip such as `-o *.data` must not cost: "a program", "a recording", or NULL. */
static const char *treasure_in(const char *path, bool may_be_recording) {
    Elf64_Ehdr start = {0};
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return NULL;
    bool is_read = read(fd, &start, sizeof start) == sizeof start;
    close(fd);
    if (is_read && memcmp(&start, ELFMAG, SELFMAG) == 0 && start.e_type != ET_REL)
        return "a program";
    return is_read && !may_be_recording && memcmp(&start, "PERFILE2", 8) == 0 ? "a recording" : NULL;
}

static struct pgo_error *open_output(struct pgo_output *output, const char *path, bool is_recording) {
    const mode_t private = S_IRUSR | S_IWUSR;
    struct stat existing;
    if (strcmp(path, "-") == 0) {
        output->fd = dup(STDOUT_FILENO);
    } else if (stat(path, &existing) != 0) {
        output->fd = open_temporary(output, is_recording ? private : DEFFILEMODE);
    } else if (S_ISDIR(existing.st_mode)) {
        return pgo_error_advise(pgo_error_create("%s: a folder, where a file is to be written", path),
                                "name a file in it");
    } else if (!S_ISREG(existing.st_mode)) {
        output->fd = open(path, O_WRONLY | O_CLOEXEC);
    } else {
        const char *treasure = treasure_in(path, is_recording);
        if (treasure)
            return pgo_error_advise(pgo_error_create("%s: the output would replace %s", path, treasure),
                                    "write elsewhere, or remove it first");
        output->fd = open_temporary(output, private);
        if (output->fd >= 0 && !is_recording)
            fchmod(output->fd, existing.st_mode & ACCESSPERMS);
    }
    return output->fd < 0 ? write_error(output) : NULL;
}

static struct pgo_error *create(const char *path, bool is_recording, struct pgo_output **ret) {
    PGO_OWNED(pgo_output) *output = g_new(struct pgo_output, 1);
    *output = (struct pgo_output){.path = g_strdup(strcmp(path, "-") ? path : "standard output"), .fd = -1};
    PGO_TRY(open_output(output, path, is_recording));
    output->is_terminal = !output->target && isatty(output->fd);
    *ret = g_steal_pointer(&output);
    return NULL;
}

struct pgo_error *pgo_output_create(const char *path, struct pgo_output **ret) {
    return create(path, false, ret);
}

struct pgo_error *pgo_output_create_recording(const char *path, struct pgo_output **ret) {
    return create(path, true, ret);
}

void pgo_output_destroy(struct pgo_output *output) {
    if (!output)
        return;
    if (output->fd >= 0)
        close(output->fd);
    if (output->temporary)
        unlink(output->temporary);
    g_free(output->path);
    g_free(output->target);
    g_free(output->temporary);
    g_free(output);
}

struct pgo_error *pgo_output_write(struct pgo_output *output, const void *bytes, size_t size) {
    if (output->is_terminal && size && memchr(bytes, '\0', size))
        return pgo_error_advise(pgo_error_create("%s: a terminal cannot show a binary format", output->path),
                                "name a file with -o, or choose a text format");
    for (size_t done = 0; done < size;) {
        ssize_t written = TEMP_FAILURE_RETRY(write(output->fd, (const char *)bytes + done, size - done));
        if (written < 0)
            return write_error(output);
        done += written;
    }
    return NULL;
}

struct pgo_error *pgo_output_rewrite(struct pgo_output *output, size_t offset, const void *bytes,
                                     size_t size) {
    return pwrite(output->fd, bytes, size, (off_t)offset) == (ssize_t)size ? NULL : write_error(output);
}

struct pgo_error *pgo_output_commit(struct pgo_output *output) {
    if (output->target && !output->temporary)
        PGO_TRY(give_name(output));
    int fd = output->fd;
    output->fd = -1;
    if (close(fd) != 0 || (output->temporary && rename(output->temporary, output->target) != 0))
        return write_error(output);
    g_clear_pointer(&output->temporary, g_free);
    return NULL;
}
