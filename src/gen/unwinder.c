/* The unwinder is an automaton that is built as it runs: its states are stacks, its inputs are traces, and
 * one table holds each step that it has taken, with the next state and a count. So a branch costs one lookup,
 * and code is decoded only the first time. */
#include "gen/unwinder.h"

#include "base/hash.h"
#include "counts/table.h"
#include "gen/machine.h"

/* States beside the stacks, which are numbers of paths. */
#define LOST UINT32_MAX           /* after a range that cannot have run: no caller is known any more */
#define LEFT_OUT (UINT32_MAX - 1) /* the chain is not to be trusted: the sample counts only as traces */
/* The table also remembers answers, under states that no sample is in. */
#define ABOUT_TRACE (UINT32_MAX - 2)
#define ABOUT_LEAF (UINT32_MAX - 3)

/* In place of `next_from`: the branch is its sample's newest; or `from` is not a branch but a frame. */
#define NEWEST PGO_NO_BRANCH
#define FRAME PGO_UNCOUNTED_ENTRY

/* Labels of stacks beside return addresses. A context begins after the last of these. */
#define FOREIGN_FRAMES PGO_OUTSIDE
#define UNKNOWN_FRAME PGO_NO_BRANCH

enum {
    FIRST_SLOT_BITS = 12,
    SLOTS_PER_STEP = 4,
    /* Under deep recursion, nearly every sample has a stack of its own. They are folded after so many steps.
     */
    MAX_STEPS = 1 << 19,
};

struct key {
    uint32_t state, from, to, next_from;
};

enum kind { JUMP, CALL, RETURN };

struct traits {
    uint8_t kind : 2;
    bool has_range : 1;   /* the code from `to` to `next_from` ran straight */
    bool loses_track : 1; /* it cannot have */
    bool lands_in_code : 1;
};

struct step {
    struct key key;
    uint64_t count;
    /* The state after it. ABOUT_TRACE: the label that it pushes or pops. ABOUT_LEAF: whether it is frameless.
     */
    uint32_t next;
    struct traits traits;
    uint32_t sequel : 24; /* a guess at the next step: the one that came last time */
};

struct link {
    uint32_t offset, stack;
};

struct pgo_unwinder {
    const struct pgo_elf *elf;
    PGO_VECTOR(struct step)
    steps;           /* in the order of their making, so that a sample reads on through memory */
    uint32_t *slots; /* indices of steps; 0, that of a dummy, is free */
    unsigned shift;  /* takes a hash to a slot */
    struct pgo_paths stacks;
    PGO_VECTOR(struct link) chain; /* the last one, outermost first: the next mostly begins alike */
    uint64_t unwound, frameless;   /* the samples of the steps */
    struct pgo_counts counts;      /* of earlier steps */
};

/* The table */

static inline bool keys_are_equal(struct key a, struct key b) {
    return !((a.state ^ b.state) | (a.from ^ b.from) | (a.to ^ b.to) | (a.next_from ^ b.next_from));
}

static inline uint32_t *find(const struct pgo_unwinder *unwinder, struct key key) {
    uint64_t hash = pgo_scatter(((uint64_t)key.from << 32 | key.to) + key.next_from * 0xc2b2ae3d27d4eb4fULL) +
                    key.state * 0xd6e8feb86659fd93ULL;
    for (;; hash += 1ULL << unwinder->shift) {
        uint32_t *slot = &unwinder->slots[hash >> unwinder->shift];
        if (*slot == 0 || G_LIKELY(keys_are_equal(unwinder->steps.at[*slot].key, key)))
            return slot;
    }
}

static void index_steps(struct pgo_unwinder *unwinder, unsigned shift) {
    g_free(unwinder->slots);
    unwinder->shift = shift;
    unwinder->slots = pgo_table_create(64 - shift, sizeof *unwinder->slots);
    for (uint32_t i = 1; i < unwinder->steps.len; i++)
        *find(unwinder, unwinder->steps.at[i].key) = i;
}

static void forget_steps(struct pgo_unwinder *unwinder) {
    unwinder->steps.len = 0;
    PGO_PUSH(unwinder->steps, (struct step){.key = {ABOUT_TRACE, PGO_OUTSIDE, PGO_OUTSIDE, FRAME}});
    index_steps(unwinder, 64 - FIRST_SLOT_BITS);
}

static __attribute__((noinline)) uint32_t insert(struct pgo_unwinder *unwinder, struct step step) {
    if ((size_t)unwinder->steps.len * SLOTS_PER_STEP >> (64 - unwinder->shift))
        index_steps(unwinder, unwinder->shift - 1);
    *find(unwinder, step.key) = unwinder->steps.len;
    PGO_PUSH(unwinder->steps, step);
    return unwinder->steps.len - 1;
}

typedef struct step step_maker(struct pgo_unwinder *unwinder, struct key key);

static inline uint32_t index_of(struct pgo_unwinder *unwinder, struct key key, step_maker *make) {
    return *find(unwinder, key) ?: insert(unwinder, make(unwinder, key));
}

/* The step stays in place only until the next is made. */
static inline struct step *step_at(struct pgo_unwinder *unwinder, struct key key, step_maker *make) {
    uint32_t index = index_of(unwinder, key, make);
    return &unwinder->steps.at[index];
}

/* The rules */

static uint32_t innermost_label(const struct pgo_unwinder *unwinder, uint32_t stack) {
    return stack ? pgo_path_at(unwinder->stacks.list, stack).label : UNKNOWN_FRAME;
}

static uint32_t pop_if(const struct pgo_unwinder *unwinder, uint32_t stack, uint32_t label) {
    return stack && innermost_label(unwinder, stack) == label
               ? pgo_path_at(unwinder->stacks.list, stack).parent
               : stack;
}

static struct step judge_leaf(struct pgo_unwinder *unwinder, struct key key) {
    return (struct step){key,
                         .next = pgo_machine_is_frameless(unwinder->elf, key.next_from, key.from, key.to)};
}

static uint32_t label_of_return(const struct pgo_elf *elf, uint32_t offset) {
    if (!pgo_machine_is_code(elf, offset))
        return FOREIGN_FRAMES;
    return pgo_machine_follows_call(elf, offset) ? offset : UNKNOWN_FRAME;
}

static struct step judge_trace(struct pgo_unwinder *unwinder, struct key key) {
    const struct pgo_elf *elf = unwinder->elf;
    struct step step = {key, .traits = {JUMP, .lands_in_code = pgo_machine_is_code(elf, key.to)}};
    if (key.next_from != NEWEST) {
        bool ends_in_code = pgo_machine_is_code(elf, key.next_from);
        step.traits.has_range = step.traits.lands_in_code && ends_in_code &&
                                pgo_machine_runs_straight(elf, key.to, key.next_from);
        step.traits.loses_track = !step.traits.has_range && (step.traits.lands_in_code || ends_in_code);
    }
    if (pgo_machine_is_code(elf, key.from)) {
        struct pgo_decoded branch = pgo_elf_decode_at_offset(elf, key.from);
        if (branch.flow == PGO_FLOW_CALL) {
            step.traits.kind = CALL;
            step.next = key.from + branch.size;
        } else if (branch.flow == PGO_FLOW_RETURN) {
            step.traits.kind = RETURN;
            step.next = label_of_return(elf, key.to);
        }
    } else if (step.traits.lands_in_code) {
        bool is_return = pgo_machine_follows_call(elf, key.to);
        step.traits.kind = is_return ? RETURN : CALL;
        step.next = is_return ? key.to : FOREIGN_FRAMES;
    }
    return step;
}

static __attribute__((noinline)) struct step undo_branch(struct pgo_unwinder *unwinder, struct key key) {
    const struct step *trace =
        step_at(unwinder, (struct key){ABOUT_TRACE, key.from, key.to, key.next_from}, judge_trace);
    struct step step = {key, .next = key.state, .traits = trace->traits};
    if (key.state == LEFT_OUT || key.state == LOST)
        return step;
    if (step.traits.loses_track)
        step.next = LOST;
    else if (step.traits.kind == RETURN)
        step.next = pgo_paths_extend(&unwinder->stacks, key.state, trace->next);
    else if (step.traits.kind == CALL) /* A callee that sets up no frame hides its call from the chain. */
        step.next = pop_if(unwinder, key.state, trace->next);
    return step;
}

static struct step enter_frame(struct pgo_unwinder *unwinder, struct key key) {
    uint32_t label = label_of_return(unwinder->elf, key.from);
    struct step step = {key, .next = key.state};
    if (label == UNKNOWN_FRAME) /* The frame pointers went astray here. */
        step.next = 0;
    else if (label != FOREIGN_FRAMES || (key.state && innermost_label(unwinder, key.state) != FOREIGN_FRAMES))
        step.next = pgo_paths_extend(&unwinder->stacks, key.state, label);
    return step;
}

/* Samples */

static uint32_t stack_of_callers(struct pgo_unwinder *unwinder, struct pgo_window window,
                                 const struct pgo_frame_address *innermost, size_t count) {
    uint32_t stack = 0;
    for (uint32_t depth = 0; depth < count; depth++) {
        const struct pgo_frame_address *frame = &innermost[count - 1 - depth];
        __builtin_prefetch((const void *)((uintptr_t)frame + PGO_PREFETCH_BYTES));
        uint32_t offset = pgo_offset_in_window(window, frame->address);
        if (depth == unwinder->chain.len || unwinder->chain.at[depth].offset != offset) {
            unwinder->chain.len = depth;
            stack = step_at(unwinder, (struct key){stack, offset, 0, FRAME}, enter_frame)->next;
            PGO_PUSH(unwinder->chain, (struct link){offset, stack});
        }
        stack = unwinder->chain.at[depth].stack;
    }
    return stack;
}

static bool is_in_kernel(uint64_t address) {
    return address >> 63;
}

static uint32_t first_state(struct pgo_unwinder *unwinder, struct pgo_window window,
                            const struct pgo_sample *sample) {
    const struct pgo_frame_address *leaf = sample->chain, *end = leaf + sample->chain_len;
    while (end - leaf > 1 && is_in_kernel(leaf->address) && !is_in_kernel(window.start))
        leaf++;
    uint32_t offset = pgo_offset_in_window(window, leaf->address);
    struct key key = {ABOUT_LEAF, pgo_offset_in_window(window, sample->branches->from),
                      pgo_offset_in_window(window, sample->branches->to), offset};
    if (step_at(unwinder, key, judge_leaf)->next)
        return LEFT_OUT;
    uint32_t stack = stack_of_callers(unwinder, window, leaf + 1, end - leaf - 1);
    bool is_foreign =
        innermost_label(unwinder, stack) == FOREIGN_FRAMES && !pgo_machine_is_code(unwinder->elf, offset);
    return is_foreign ? pop_if(unwinder, stack, FOREIGN_FRAMES) : stack;
}

/* All sequels of a step have the same state and `next_from`, so the branch alone tests the guess. */
static inline struct step *step_after(struct pgo_unwinder *unwinder, const struct step *last, uint32_t from,
                                      uint32_t to) {
    struct step *next = &unwinder->steps.at[last->sequel];
    if (next->key.from == from && next->key.to == to)
        return next;
    const size_t last_index = last - unwinder->steps.at;
    next = step_at(unwinder, (struct key){last->next, from, to, last->key.from}, undo_branch);
    unwinder->steps.at[last_index].sequel = next - unwinder->steps.at;
    return next;
}

static void fold_steps(struct pgo_unwinder *unwinder);

bool pgo_unwinder_add(struct pgo_unwinder *unwinder, struct pgo_window window,
                      const struct pgo_sample *sample) {
    if (unwinder->steps.len > MAX_STEPS)
        fold_steps(unwinder);
    const uint64_t weight = sample->weight;
    const uint32_t state = first_state(unwinder, window, sample);
    struct step *last = NULL;
    for (const struct pgo_branch *branch = sample->branches, *end = branch + sample->branch_count;
         branch < end; branch++) {
        __builtin_prefetch((const void *)((uintptr_t)branch + PGO_PREFETCH_BYTES));
        const uint32_t from = pgo_offset_in_window(window, branch->from),
                       to = pgo_offset_in_window(window, branch->to);
        if ((from & to) == PGO_OUTSIDE)
            continue;
        last = last ? step_after(unwinder, last, from, to)
                    : step_at(unwinder, (struct key){state, from, to, NEWEST}, undo_branch);
        last->count += weight;
    }
    if (!last)
        return false;
    *(state == LEFT_OUT ? &unwinder->frameless : &unwinder->unwound) += weight;
    return true;
}

/* The outcome */

/* Makes contexts of stacks. */
struct folder {
    pgo_path_list stacks;
    struct pgo_paths contexts;
    uint32_t *known_part; /* for each stack: its frames since the last that is not a call of this binary */
    uint32_t *folded;     /* for each stack: its context plus 1, once that is known */
};

static void folder_init(struct folder *folder, pgo_path_list stacks) {
    *folder = (struct folder){stacks, .known_part = g_new0(uint32_t, stacks.len + 1),
                              .folded = g_new0(uint32_t, stacks.len + 1)};
    for (uint32_t id = 1; id <= stacks.len; id++) {
        struct pgo_path stack = pgo_path_at(stacks, id);
        if (stack.label < PGO_OFFSET_LIMIT)
            folder->known_part[id] =
                pgo_paths_extend(&folder->contexts, folder->known_part[stack.parent], stack.label);
    }
}

static void folder_deinit(struct folder *folder) {
    pgo_paths_deinit(&folder->contexts);
    g_free(folder->known_part);
    g_free(folder->folded);
}

static uint32_t context_of(struct folder *folder, uint32_t state) {
    if (state == LOST)
        return 0;
    if (!folder->folded[state])
        folder->folded[state] =
            1 + pgo_paths_fold(&folder->contexts, folder->known_part[state], PGO_MAX_CONTEXT_CALLS);
    return folder->folded[state] - 1;
}

static void add_step(struct folder *folder, const struct step *step, struct pgo_counts *counts) {
    struct key key = step->key;
    PGO_PUSH(counts->traces,
             (struct pgo_trace){key.from, key.to, key.next_from == NEWEST ? PGO_OUTSIDE : key.next_from,
                                .count = step->count});
    if (key.state == LEFT_OUT)
        return;
    /* Those that cannot have run are kept too, for whoever makes the profile to count as dropped. */
    if (step->traits.has_range ||
        (step->traits.loses_track && key.to != PGO_OUTSIDE && key.next_from != PGO_OUTSIDE))
        PGO_PUSH(counts->contexts.ranges,
                 (struct pgo_passage){context_of(folder, key.state), key.to, key.next_from, step->count});
    /* Only a branch that may be a call needs its context. */
    bool may_call = step->traits.kind != RETURN && key.from != PGO_OUTSIDE;
    if (step->traits.lands_in_code)
        PGO_PUSH(counts->contexts.branches,
                 (struct pgo_passage){may_call ? context_of(folder, step->next) : 0, key.from, key.to,
                                      step->count});
}

/* Moves the counts of the table to `unwinder->counts`, and starts afresh. */
static void fold_steps(struct pgo_unwinder *unwinder) {
    PGO_GUARD(folder_deinit) struct folder folder;
    folder_init(&folder, unwinder->stacks.list);
    struct pgo_counts term = {.contexts = {.unwound = unwinder->unwound, .frameless = unwinder->frameless}};
    PGO_RESERVE(term.traces, unwinder->steps.len);
    PGO_RESERVE(term.contexts.ranges, unwinder->steps.len);
    PGO_RESERVE(term.contexts.branches, unwinder->steps.len);
    PGO_FOREACH (step, unwinder->steps)
        if (step->count)
            add_step(&folder, step, &term);
    term.contexts.stacks = folder.contexts.list;
    folder.contexts.list = (pgo_path_list){0};
    pgo_counts_normalize(&term);
    pgo_counts_absorb(&unwinder->counts, &term);

    forget_steps(unwinder);
    pgo_paths_deinit(&unwinder->stacks);
    unwinder->unwound = unwinder->frameless = unwinder->chain.len = 0;
}

void pgo_unwinder_drain(struct pgo_unwinder *unwinder, struct pgo_counts *counts) {
    fold_steps(unwinder);
    pgo_counts_absorb(counts, &unwinder->counts);
}

struct pgo_unwinder *pgo_unwinder_create(const struct pgo_elf *elf) {
    struct pgo_unwinder *unwinder = g_new0(struct pgo_unwinder, 1);
    unwinder->elf = elf;
    forget_steps(unwinder);
    return unwinder;
}

void pgo_unwinder_destroy(struct pgo_unwinder *unwinder) {
    if (!unwinder)
        return;
    PGO_FREE(unwinder->steps);
    g_free(unwinder->slots);
    pgo_paths_deinit(&unwinder->stacks);
    PGO_FREE(unwinder->chain);
    pgo_counts_deinit(&unwinder->counts);
    g_free(unwinder);
}
