/* A frame is open while the stack pointer is not above its return address. That rule follows longjmp and
 * exceptions as well as returns. */
#include "record/interpreter/frames.h"

/* A frame pointer further than this from the last is taken for other data. */
enum { MAX_FRAME_SIZE = 8 << 20 };

/* A moment at which none of the burst's own calls was open. */
struct anchor {
    uint64_t stack_pointer, frame_pointer;
};

void pgo_frames_deinit(struct pgo_frames *frames) {
    PGO_FREE(frames->frames);
    PGO_FREE(frames->slots);
}

static bool is_call(const struct pgo_taken_branch *branch) {
    return branch->kind == PGO_BRANCH_CALL || branch->kind == PGO_BRANCH_INDIRECT_CALL;
}

static uint32_t add(struct pgo_frames *frames, uint64_t return_address, uint64_t slot, uint32_t caller) {
    PGO_PUSH(frames->frames, (struct pgo_call_frame){return_address, caller});
    PGO_PUSH(frames->slots, slot);
    return frames->frames.len - 1;
}

/* Adds the caller of the frame that was added last. */
static void add_older(struct pgo_frames *frames, uint64_t return_address, uint64_t slot) {
    uint32_t frame = add(frames, return_address, slot, PGO_NO_FRAME);
    if (frame)
        frames->frames.at[frame - 1].caller = frame;
}

/* Adds the frames from before the burst that it returned from. Returns the last call or return in the oldest
 * function that it reached: there, unlike in a prologue, the frame pointer is that function's own. */
static struct anchor add_returned(struct pgo_frames *frames, const struct pgo_run *run,
                                  struct anchor anchor) {
    uint64_t outermost_slot = 0; /* of the burst's own open calls */
    for (uint32_t i = 0; i < run->branch_count; i++) {
        const struct pgo_taken_branch *branch = &run->branches[i];
        uint64_t top = branch->stack_pointer + (is_call(branch) ? 8 : 0);
        if (!branch->stack_pointer || top <= outermost_slot)
            continue;
        if (branch->kind == PGO_BRANCH_RETURN && top - 8 != outermost_slot)
            add_older(frames, branch->to, top - 8);
        if (branch->kind == PGO_BRANCH_RETURN || is_call(branch))
            anchor = (struct anchor){top, run->frame_pointers[i]};
        outermost_slot = is_call(branch) ? branch->stack_pointer : 0;
    }
    return anchor;
}

static void add_walked(struct pgo_frames *frames, struct pgo_memory_view *view, struct anchor at,
                       uint32_t depth) {
    struct {
        uint64_t frame_pointer, return_address;
    } saved;
    for (; depth && at.frame_pointer - at.stack_pointer < MAX_FRAME_SIZE && at.frame_pointer % 8 == 0;
         depth--) {
        if (pgo_view_read(view, at.frame_pointer, sizeof saved, &saved) || !saved.return_address)
            break;
        add_older(frames, saved.return_address, at.frame_pointer + 8);
        at = (struct anchor){at.frame_pointer + sizeof saved, saved.frame_pointer};
    }
}

void pgo_frames_build(struct pgo_frames *frames, struct pgo_run *run, struct pgo_memory_view *view,
                      uint32_t depth) {
    frames->frames.len = frames->slots.len = 0;
    struct anchor start = {view->thread->registers->rsp, view->thread->registers->rbp};
    add_walked(frames, view, add_returned(frames, run, start), depth);

    uint32_t open = frames->frames.len ? 0 : PGO_NO_FRAME;
    for (struct pgo_taken_branch *branch = run->branches; branch < run->branches + run->branch_count;
         branch++) {
        uint64_t top = branch->stack_pointer + (is_call(branch) ? 8 : 0);
        while (open != PGO_NO_FRAME && frames->slots.at[open] < top)
            open = frames->frames.at[open].caller;
        if (is_call(branch))
            open = add(frames, branch->from + branch->size, branch->stack_pointer, open);
        branch->frame = open;
    }
}
