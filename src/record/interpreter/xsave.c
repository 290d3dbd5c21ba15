/* The layout is the standard form in chapter 13 of Intel's Software Developer's Manual, volume 1. */
#include "record/interpreter/xsave.h"

#include "record/interpreter/mxcsr.h"

#include <cpuid.h>

enum component { YMM_HIGH = 2, MASKS = 5, ZMM_HIGH = 6, UPPER_ZMM = 7 };
enum { XSAVE_LEAF = 0xd, AREA_SIZE = 4096, LOWER_VECTORS = 16, FLAGS_TO_MASKS = 7 };

struct area {
    struct user_fpregs_struct legacy;
    uint64_t components; /* a bit for each that is not in its initial state, all zeros */
    uint8_t rest[AREA_SIZE - sizeof(struct user_fpregs_struct) - sizeof(uint64_t)];
};

static uint32_t offset_of(enum component component) {
    unsigned size = 0, offset = 0, unused;
    __get_cpuid_count(XSAVE_LEAF, component, &size, &offset, &unused, &unused);
    return size && offset + size <= AREA_SIZE ? offset : 0;
}

struct pgo_xsave_layout pgo_xsave_layout_of_processor(void) {
    return (struct pgo_xsave_layout){offset_of(YMM_HIGH), offset_of(MASKS), offset_of(ZMM_HIGH),
                                     offset_of(UPPER_ZMM)};
}

/* The bytes of a component, or NULL if it is in its initial state. */
static const uint8_t *find(const struct area *area, enum component component, uint32_t offset) {
    return offset && (area->components >> component & 1) ? (const uint8_t *)area + offset : NULL;
}

/* Copies 16 parts of `size` bytes each to `offset` in consecutive registers. */
static void spread(uint8_t (*vectors)[PGO_VECTOR_SIZE], size_t offset, size_t size, const void *parts) {
    for (size_t i = 0; parts && i < LOWER_VECTORS; i++)
        memcpy(vectors[i] + offset, (const uint8_t *)parts + i * size, size);
}

static bool read_area(const struct pgo_stopped_thread *thread, struct area *area) {
    PGO_USE_OWN_MXCSR;
    struct iovec request = {area, sizeof *area};
    return thread->read_xsave(thread->context, &request) && request.iov_len >= sizeof area->legacy;
}

enum pgo_op_step pgo_xsave_load(struct pgo_machine *machine) {
    struct area area = {0};
    if (!read_area(machine->view.thread, &area))
        return PGO_END(UNSUPPORTED);

    const struct pgo_xsave_layout *layout = &machine->xsave_layout;
    memset(machine->vectors, 0, sizeof machine->vectors);
    spread(machine->vectors, 0, 16, area.legacy.xmm_space);
    spread(machine->vectors, 16, 16, find(&area, YMM_HIGH, layout->ymm_high));
    spread(machine->vectors, 32, 32, find(&area, ZMM_HIGH, layout->zmm_high));
    spread(machine->vectors + LOWER_VECTORS, 0, 64, find(&area, UPPER_ZMM, layout->upper_zmm));

    const uint8_t *masks = find(&area, MASKS, layout->masks);
    memset(machine->masks, 0, sizeof machine->masks);
    if (masks)
        memcpy(machine->masks, masks, sizeof machine->masks);
    machine->x87 = area.legacy;
    pgo_set_mxcsr(machine, area.legacy.mxcsr);
    machine->has_vectors = true;
    return PGO_STEP_NEXT;
}

uint32_t pgo_get_mxcsr(const struct pgo_machine *machine) {
    return _mm_getcsr() & ~(machine->trapping_exceptions << FLAGS_TO_MASKS);
}

void pgo_set_mxcsr(struct pgo_machine *machine, uint32_t mxcsr) {
    machine->trapping_exceptions = (~mxcsr & _MM_MASK_MASK) >> FLAGS_TO_MASKS;
    _mm_setcsr(mxcsr | _MM_MASK_MASK);
}
