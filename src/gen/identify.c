#include "gen/identify.h"

/* Real hardware misreports a branch now and then. In another build, most do not fit from the first changed
 * function on, which may be only the cold end of the program: hence a limit on distinct branches too. */
static const double MAX_MISFIT_SHARE_OF_COUNTS = 0.01, MAX_MISFIT_SHARE_OF_TRACES = 0.05;

enum { LISTED_FILES = 5 };

#define WRONG_BINARY_REMEDY "name the very build that was recorded, or record this one"

static const char *file_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

/* `perf script` prints no mappings unless asked to. Only a binary with fixed addresses can do without. */
static struct pgo_history *history_at_link_addresses(const struct pgo_elf *elf) {
    PGO_LOCAL_VECTOR(struct pgo_window, windows);
    PGO_FOREACH (segment, elf->segments)
        if (segment->file_offset + segment->size < PGO_OUTSIDE)
            PGO_PUSH(windows,
                     (struct pgo_window){segment->vaddr, segment->size, .file_offset = segment->file_offset});
    return pgo_history_create_fixed((struct pgo_view){windows.at, windows.len});
}

struct pgo_error *pgo_identify(struct pgo_subject *subject, const struct pgo_recording *recording,
                               struct pgo_history **ret) {
    const struct pgo_elf *elf = &subject->binary->elf;
    if (recording->files.len == 0) {
        subject->is_mapped = subject->is_unverified = true;
        *ret = history_at_link_addresses(elf);
        return NULL;
    }

    /* The kernel records the file that a symbolic link leads to. */
    g_autofree char *real_path = realpath(elf->file.path, NULL);
    g_autofree uint32_t *owners = g_new(uint32_t, recording->files.len);
    const struct pgo_mapped_file *other_build = NULL;
    bool found = false;
    for (uint32_t i = 0; i < recording->files.len; i++) {
        const struct pgo_mapped_file *file = &recording->files.at[i];
        bool has_id = pgo_build_id_is_known(&file->build_id);
        bool same_name = strcmp(file_name(file->path), file_name(elf->file.path)) == 0 ||
                         (real_path && strcmp(file_name(file->path), file_name(real_path)) == 0);
        bool is_binary = has_id ? pgo_build_id_equal(&file->build_id, &elf->build_id) : same_name;
        owners[i] = is_binary ? 0 : PGO_NO_OWNER;
        found |= is_binary;
        subject->is_unverified |= is_binary && !has_id;
        if (same_name && !is_binary)
            other_build = file;
    }
    if (other_build && !found)
        return pgo_error_advise(
            pgo_error_create("%s: not the recorded binary: its build id is %s, but %s recorded %s with %s",
                             elf->file.path, pgo_build_id_text(&elf->build_id).text, recording->file.path,
                             other_build->path, pgo_build_id_text(&other_build->build_id).text),
            WRONG_BINARY_REMEDY);
    subject->is_mapped |= found;
    *ret = pgo_history_create(recording, owners, PGO_OUTSIDE);
    return NULL;
}

static bool is_kernel_code(const char *path) {
    return path[0] != '/' || path[1] == '/' || strstr(file_name(path), ".ko");
}

struct pgo_error *pgo_identify_absence(const struct pgo_subject *subject,
                                       const struct pgo_recording *example) {
    const struct pgo_elf *elf = &subject->binary->elf;
    g_autoptr(GString) listed = g_string_new(NULL);
    unsigned count = 0;
    /* Programs first, as they are likelier to be what the user meant than the libraries are. */
    for (int libraries = 0; libraries <= 1; libraries++)
        PGO_FOREACH (file, example->files)
            if (!is_kernel_code(file->path) && (strstr(file_name(file->path), ".so") != NULL) == libraries &&
                count++ < LISTED_FILES)
                g_string_append_printf(listed, "%s%s", listed->len ? ", " : "", file->path);
    if (count > LISTED_FILES)
        g_string_append_printf(listed, " and %u more", count - LISTED_FILES);
    return pgo_error_advise(
        pgo_error_create(
            "%s: not the recorded binary: no recorded file has its name or its build id (%s); %s has %s",
            elf->file.path, pgo_build_id_text(&elf->build_id).text, example->file.path,
            count ? listed->str : "no user code"),
        WRONG_BINARY_REMEDY "; without build ids, the file must keep its recorded name");
}

static bool is_branch(const struct pgo_elf *elf, uint32_t file_offset) {
    enum pgo_flow flow = pgo_elf_decode_at_offset(elf, file_offset).flow;
    return flow != PGO_FLOW_INVALID && flow != PGO_FLOW_NONE;
}

struct pgo_error *pgo_identify_by_branches(const struct pgo_subject *subject) {
    const struct pgo_elf *elf = &subject->binary->elf;
    struct {
        double counts, traces;
    } all = {0}, misfits = {0};
    PGO_FOREACH (trace, subject->counts.traces) {
        /* An interrupt leaves the binary from any instruction. */
        if (trace->from == PGO_OUTSIDE || trace->to == PGO_OUTSIDE)
            continue;
        bool misfit = !is_branch(elf, trace->from);
        all.counts += (double)trace->count;
        all.traces++;
        misfits.counts += misfit ? (double)trace->count : 0;
        misfits.traces += misfit;
    }
    if (misfits.counts <= all.counts * MAX_MISFIT_SHARE_OF_COUNTS &&
        misfits.traces <= all.traces * MAX_MISFIT_SHARE_OF_TRACES)
        return NULL;
    return pgo_error_advise(
        pgo_error_create(
            "%s: not the recorded binary: %.0f of %.0f sampled branches start where it has no branch "
            "instruction",
            elf->file.path, misfits.counts, all.counts),
        WRONG_BINARY_REMEDY "; link with -Wl,--build-id to make this check exact");
}
