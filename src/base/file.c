#include "base/file.h"

#include "base/poison.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define ROOM_REMEDY "set TMPDIR to a folder with room for it, or save the input to a file and name that"

/* What the last page of the mapping holds beyond the file. */
static size_t slack_of(const struct pgo_file *file) {
    return -file->size % getpagesize();
}

static struct pgo_error *map_descriptor(struct pgo_file *file, int fd) {
    g_autoptr(GError) failure = NULL;
    file->mapping = g_mapped_file_new_from_fd(fd, FALSE, &failure);
    if (!file->mapping)
        return pgo_error_create("%s: %s", file->path, failure->message);
    file->size = g_mapped_file_get_length(file->mapping);
    file->bytes = (const uint8_t *)(file->size ? g_mapped_file_get_contents(file->mapping) : "");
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

static struct pgo_error *map_copy_of_stream(struct pgo_file *file, FILE *stream) {
    FILE *copy = create_nameless_file();
    if (!copy)
        return pgo_error_advise(pgo_error_from_errno(file->path, "create a temporary copy"), ROOM_REMEDY);
    char block[1 << 16];
    size_t size;
    do
        size = fread(block, 1, sizeof block, stream);
    while (fwrite(block, 1, size, copy) == sizeof block && !feof(stream) && !ferror(stream));
    struct pgo_error *error;
    if (ferror(stream))
        error = pgo_error_from_errno(file->path, "read");
    else if (ferror(copy) || fflush(copy) != 0)
        error = pgo_error_advise(pgo_error_from_errno(file->path, "write a temporary copy"), ROOM_REMEDY);
    else
        error = map_descriptor(file, fileno(copy));
    fclose(copy);
    return error;
}

struct pgo_error *pgo_file_init(struct pgo_file *file, const char *path) {
    bool is_stdin = strcmp(path, "-") == 0;
    *file = (struct pgo_file){.path = g_strdup(is_stdin ? "standard input" : path)};
    FILE *stream = is_stdin ? stdin : fopen(path, "rbe");
    if (!stream)
        return pgo_error_advise(pgo_error_from_errno(path, "open"), "check the path and its permissions");
    struct stat status;
    bool is_regular = fstat(fileno(stream), &status) == 0 && S_ISREG(status.st_mode);
    struct pgo_error *error =
        is_regular ? map_descriptor(file, fileno(stream)) : map_copy_of_stream(file, stream);
    if (!is_stdin)
        fclose(stream);
    return error;
}

void pgo_file_deinit(struct pgo_file *file) {
    if (file->mapping)
        PGO_UNPOISON(file->bytes + file->size, slack_of(file));
    g_clear_pointer(&file->mapping, g_mapped_file_unref);
    g_clear_pointer(&file->path, g_free);
}

void pgo_file_evict(const struct pgo_file *file, size_t offset, size_t size) {
    size_t into_page = offset % getpagesize();
    if (size)
        madvise((void *)(file->bytes + offset - into_page), size + into_page, MADV_DONTNEED);
}

bool pgo_same_file(const char *path, const char *other) {
    struct stat a, b;
    return stat(path, &a) == 0 && stat(other, &b) == 0 && S_ISREG(a.st_mode) && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}
