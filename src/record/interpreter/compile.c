#include "record/interpreter/compile.h"

#include "record/interpreter/instruction.h"
#include "record/interpreter/templates.h"

void pgo_compiler_init(struct pgo_compiler *compiler) {
    *compiler =
        (struct pgo_compiler){.exits = g_hash_table_new(NULL, NULL), .detours = g_hash_table_new(NULL, NULL)};
}

void pgo_compiler_deinit(struct pgo_compiler *compiler) {
    PGO_FREE(compiler->handlers);
    g_hash_table_unref(compiler->exits);
    g_hash_table_unref(compiler->detours);
}

/* Sets RSI to the operation whose offset it has, and RAX to `handler`. */
static void emit_arguments(struct pgo_emitter *out, const struct pgo_op *ops, pgo_handler *handler) {
    pgo_emit_constant(out, PGO_RAX, (uintptr_t)ops);
    pgo_emit_value(out, 0xc60148, 3); /* add %rax, %rsi */
    pgo_emit_constant(out, PGO_RAX, (uintptr_t)handler);
}

static void emit_exit(struct pgo_emitter *out) {
    pgo_emit_value(out, 0xe0ff, 2); /* jmp *%rax */
}

/* A halt and a resumption are both returned in RAX and RDX. */
static void emit_detour(struct pgo_emitter *out) {
    pgo_emit_value(out, 0xd0ff5757, 4);       /* push %rdi; push %rdi; call *%rax */
    pgo_emit_value(out, 0xc68948243c8b48, 7); /* mov (%rsp), %rdi; mov %rax, %rsi */
    pgo_emit_constant(out, PGO_RAX, (uintptr_t)pgo_resume);
    pgo_emit_value(out, 0xc3d689485f5fd0ff, 8); /* call *%rax; pop %rdi; pop %rdi; mov %rdx, %rsi; ret */
}

/* All that go to one handler share the way, whose indirect branch therefore has one target. */
static const uint8_t *way_to(pgo_handler *handler, GHashTable *ways, void emit_rest(struct pgo_emitter *),
                             struct pgo_emitter *out, const struct pgo_op *ops) {
    const uint8_t *way = g_hash_table_lookup(ways, handler);
    if (way)
        return way;
    way = pgo_emitter_address(out);
    emit_arguments(out, ops, handler);
    emit_rest(out);
    g_hash_table_insert(ways, handler, (void *)way);
    return way;
}

struct plan {
    const uint8_t *exit, *detour, *entry;
    bool are_flags_needed;
};

void pgo_compile(struct pgo_compiler *compiler, struct pgo_executable *memory, struct pgo_op *ops,
                 uint32_t count) {
    uint32_t first = compiler->handlers.len;
    if (first == count || !memory->mapping || memory->is_full)
        return;
    struct pgo_emitter out = {.origin = memory->next};

    g_autofree struct plan *plans = g_new(struct plan, count - first);
    bool are_flags_needed = true;
    for (uint32_t i = count; i-- > first;) {
        pgo_handler *halting = ops[i].kind == PGO_OP_HALT ? ops[i].run : pgo_jump_handler();
        plans[i - first] = (struct plan){.exit = way_to(ops[i].run, compiler->exits, emit_exit, &out, ops),
                                         .detour = way_to(halting, compiler->detours, emit_detour, &out, ops),
                                         .are_flags_needed = are_flags_needed};
        are_flags_needed = pgo_template_needs_flags(&ops[i], are_flags_needed);
    }

    struct pgo_template template = {.out = &out};
    for (uint32_t i = first; i < count; i++) {
        struct plan *plan = &plans[i - first];
        template.op = &ops[i];
        template.offset = i * sizeof *ops;
        template.exit = plan->exit;
        template.detour = plan->detour;
        template.are_flags_needed = plan->are_flags_needed;
        const uint8_t *entry = pgo_emitter_address(&out);
        plan->entry = pgo_template_emit(&template) ? entry : NULL;
    }

    if (pgo_executable_append(memory, out.bytes.at, out.bytes.len)) {
        for (uint32_t i = first; i < count; i++) {
            PGO_PUSH(compiler->handlers, ops[i].run);
            if (plans[i - first].entry)
                ops[i].run = (pgo_handler *)plans[i - first].entry;
        }
    } else {
        g_hash_table_remove_all(compiler->exits);
        g_hash_table_remove_all(compiler->detours);
    }
    PGO_FREE(out.bytes);
}
