#include "record/interpreter/compile.h"

#include "record/interpreter/instruction.h"
#include "record/interpreter/templates.h"

void pgo_compiler_init(struct pgo_compiler *compiler) {
    *compiler = (struct pgo_compiler){.exits = g_hash_table_new(NULL, NULL)};
}

void pgo_compiler_deinit(struct pgo_compiler *compiler) {
    PGO_FREE(compiler->handlers);
    g_hash_table_unref(compiler->exits);
}

/* All that leave for one handler share an exit, whose indirect jump is therefore easy to predict. */
static const uint8_t *exit_to(struct pgo_compiler *compiler, struct pgo_emitter *out,
                              const struct pgo_op *ops, pgo_handler *handler) {
    const uint8_t *exit = g_hash_table_lookup(compiler->exits, handler);
    if (exit)
        return exit;
    exit = pgo_emitter_address(out);
    pgo_emit_constant(out, PGO_RAX, (uintptr_t)ops);
    pgo_emit_value(out, 0xc60148, 3); /* add %rax, %rsi */
    pgo_emit_constant(out, PGO_RAX, (uintptr_t)handler);
    pgo_emit_value(out, 0xe0ff, 2); /* jmp *%rax */
    g_hash_table_insert(compiler->exits, handler, (void *)exit);
    return exit;
}

struct plan {
    const uint8_t *exit, *entry;
    bool are_flags_needed;
};

void pgo_compile(struct pgo_compiler *compiler, struct pgo_executable *memory, struct pgo_op *ops,
                 uint32_t count) {
    uint32_t first = compiler->handlers.len;
    if (first == count || !memory->mapping || memory->is_full)
        return;
    struct pgo_emitter out = {.origin = memory->next};
    const uint8_t *jump_exit = exit_to(compiler, &out, ops, pgo_jump_handler());
    g_autofree struct plan *plans = g_new(struct plan, count - first);
    bool are_flags_needed = true;
    for (uint32_t i = count; i-- > first;) {
        plans[i - first] = (struct plan){exit_to(compiler, &out, ops, ops[i].run), NULL, are_flags_needed};
        are_flags_needed = pgo_template_needs_flags(&ops[i], are_flags_needed);
    }

    struct pgo_template template = {.out = &out, .jump_exit = jump_exit};
    for (uint32_t i = first; i < count; i++) {
        struct plan *plan = &plans[i - first];
        template.op = &ops[i];
        template.offset = i * sizeof *ops;
        template.handler_exit = plan->exit;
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
    }
    PGO_FREE(out.bytes);
}
