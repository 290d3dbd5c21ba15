#include "base/file.h"

#include "base/poison.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define ROOM_REMEDY "set TMPDIR to a folder with room for it, or save the input to a file and name that"

/* Up to this size, reading a file costs less than mapping it. */
enum { MAX_READ_SIZE = 64 << 10 };

static bool is_mapped(const struct pgo_file *file) {
    return file->size > MAX_READ_SIZE;
}

/* What the last page of the mapping holds beyond the file. */
static size_t slack_of(const struct pgo_file *file) {
    return is_mapped(file) ? -file->size % getpagesize() : 0;
}

static struct pgo_error *load(struct pgo_file *file, int fd, size_t size) {
    g_autoptr(GError) failure = NULL;
    if (size > MAX_READ_SIZE) {
        g_autoptr(GMappedFile) mapping = g_mapped_file_new_from_fd(fd, FALSE, &failure);
        if (!mapping)
            return pgo_error_create("%s: %s", file->path, failure->message);
        file->contents = g_mapped_file_get_bytes(mapping);
    } else {
        g_autofree void *bytes = g_malloc(size);
        ssize_t size_read = pread(fd, bytes, size, 0);
        if (size_read < 0)
            return pgo_error_from_errno(file->path, "read");
        file->contents = g_bytes_new_take(g_steal_pointer(&bytes), size_read);
    }
    file->bytes = g_bytes_get_data(file->contents, &file->size) ?: "";
    PGO_POISON(file->bytes + file->size, slack_of(file));
    return NULL;
}

/* Not tmpfile(), which ignores TMPDIR: a recording may be too large for /tmp. */
static FILE *create_nameless_file(void) {
    g_autofree char *path = g_build_filename(g_get_tmp_dir(), "pgokit-XXXXXX", NULL);
    int fd = mkostemp(path, O_CLOEXEC);
    if (fd < 0)
        return NULL;
    unlink(path);
    return fdopen(fd, "w+b");
}

static struct pgo_error *load_copy_of_stream(struct pgo_file *file, int fd) {
    FILE *copy = create_nameless_file();
    if (!copy)
        return pgo_error_advise(pgo_error_from_errno(file->path, "create a temporary copy"), ROOM_REMEDY);
    char block[1 << 16];
    ssize_t size;
    do
        size = TEMP_FAILURE_RETRY(read(fd, block, sizeof block));
    while (size > 0 && fwrite(block, size, 1, copy));
    struct pgo_error *error;
    if (size < 0)
        error = pgo_error_from_errno(file->path, "read");
    else if (ferror(copy) || fflush(copy) != 0)
        error = pgo_error_advise(pgo_error_from_errno(file->path, "write a temporary copy"), ROOM_REMEDY);
    else
        error = load(file, fileno(copy), ftell(copy));
    fclose(copy);
    return error;
}

static struct pgo_error *load_descriptor(struct pgo_file *file, int fd) {
    struct stat status;
    if (fstat(fd, &status) != 0)
        return pgo_error_from_errno(file->path, "read");
    if (S_ISDIR(status.st_mode))
        return pgo_error_advise(pgo_error_create("%s: a folder, where a file is needed", file->path),
                                "name a file in it");
    return S_ISREG(status.st_mode) ? load(file, fd, status.st_size) : load_copy_of_stream(file, fd);
}

struct pgo_error *pgo_file_init(struct pgo_file *file, const char *path) {
    bool is_stdin = strcmp(path, "-") == 0;
    *file = (struct pgo_file){.path = g_strdup(is_stdin ? "standard input" : path)};
    int fd = is_stdin ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return pgo_error_advise(pgo_error_from_errno(path, "open"), "check the path and its permissions");
    struct pgo_error *error = load_descriptor(file, fd);
    if (!is_stdin)
        close(fd);
    return error;
}

void pgo_file_deinit(struct pgo_file *file) {
    if (file->contents)
        PGO_UNPOISON(file->bytes + file->size, slack_of(file));
    g_clear_pointer(&file->contents, g_bytes_unref);
    g_clear_pointer(&file->path, g_free);
}

struct pgo_file pgo_file_share(const struct pgo_file *file) {
    return (struct pgo_file){g_strdup(file->path), file->bytes, file->size, g_bytes_ref(file->contents)};
}

void pgo_file_evict(const struct pgo_file *file, size_t offset, size_t size) {
    size_t into_page = offset % getpagesize();
    if (size && is_mapped(file))
        madvise((void *)(file->bytes + offset - into_page), size + into_page, MADV_DONTNEED);
}

bool pgo_same_file(const char *path, const char *other) {
    struct stat a, b;
    return stat(path, &a) == 0 && stat(other, &b) == 0 && S_ISREG(a.st_mode) && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}
