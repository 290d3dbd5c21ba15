#include "refresh/bolt/build.h"

#include "base/saturate.h"

struct pgo_error *pgo_build_init(struct pgo_build *build, const char *path, struct pgo_names *names) {
    PGO_TRY(pgo_elf_init(&build->elf, path));
    if (build->elf.machine != EM_X86_64)
        return pgo_error_advise(pgo_error_create("%s: pgokit refreshes BOLT profiles only for x86-64", path),
                                "use llvm-bolt's -infer-stale-profile for this binary");
    PGO_TRY(pgo_machine_program_create(&build->elf, names, &build->program));
    if (build->program->is_bolted)
        return pgo_error_advise(pgo_error_create("%s: BOLT has already rewritten it", path),
                                "name the binary as the linker wrote it");
    build->routines.len = build->program->functions.len;
    build->routines.at = g_new0(struct pgo_routine, build->routines.len);
    for (uint32_t i = 0; i < build->routines.len; i++)
        build->routines.at[i].function = &build->program->functions.at[i];
    return NULL;
}

static void traffic_destroy(struct pgo_traffic *traffic) {
    if (!traffic)
        return;
    g_free(traffic->blocks);
    g_free(traffic->edges);
    PGO_FREE(traffic->calls);
    g_free(traffic);
}

void pgo_build_deinit(struct pgo_build *build) {
    PGO_FOREACH (routine, build->routines) {
        traffic_destroy(routine->traffic);
        g_free(routine->sources);
        if (routine->graph)
            pgo_graph_deinit(routine->graph);
        g_free(routine->graph);
        g_free(routine->aligned);
        g_free(routine->origins);
    }
    g_free(build->routines.at);
    pgo_machine_program_destroy(build->program);
    pgo_elf_deinit(&build->elf);
}

struct pgo_call_count pgo_build_direct_call(const struct pgo_build *build, const struct pgo_routine *caller,
                                            uint32_t instruction) {
    uint64_t target =
        caller->function->start + pgo_machine_target(&caller->function->body->instructions.at[instruction]);
    const struct pgo_machine_function *callee = pgo_machine_function_at(build->program, target);
    return (struct pgo_call_count){instruction, pgo_routine_of(build, callee),
                                   .callee_offset = callee ? target - callee->start : 0};
}

struct pgo_traffic *pgo_routine_clear(struct pgo_routine *routine) {
    const struct pgo_cfg *cfg = &routine->function->body->cfg;
    traffic_destroy(routine->traffic);
    routine->traffic = g_new0(struct pgo_traffic, 1);
    routine->traffic->blocks = g_new0(uint64_t, cfg->block_count);
    routine->traffic->edges = g_new0(struct pgo_taken, pgo_edge_count(cfg) + 1);
    return routine->traffic;
}

pgo_call_counts pgo_traffic_calls_at(const struct pgo_traffic *traffic, uint32_t instruction) {
    uint32_t first = PGO_PARTITION_POINT(call, traffic->calls, call->instruction < instruction);
    uint32_t end = PGO_PARTITION_POINT(call, traffic->calls, call->instruction <= instruction);
    return (pgo_call_counts){.at = first < end ? traffic->calls.at + first : NULL, .len = end - first};
}

uint64_t pgo_routine_block_samples(const struct pgo_routine *routine, uint32_t block, bool has_branches) {
    const uint32_t *firsts = routine->function->body->cfg.successors.firsts;
    uint64_t sum = has_branches ? 0 : routine->traffic->blocks[block];
    for (uint32_t edge = firsts[block]; edge < firsts[block + 1]; edge++)
        pgo_accumulate(&sum, routine->traffic->edges[edge].count);
    return sum;
}

void pgo_build_count_entries(const struct pgo_build *build) {
    PGO_FOREACH (routine, build->routines)
        routine->entries = 0;
    g_autofree uint64_t *hottest = g_new0(uint64_t, build->routines.len + 1);
    PGO_FOREACH (routine, build->routines) {
        if (!routine->traffic)
            continue;
        PGO_FOREACH (call, routine->traffic->calls) {
            if (!call->callee || call->callee_offset)
                continue;
            pgo_accumulate(&call->callee->entries, call->taken.count);
            if (call->taken.count > hottest[call->callee - build->routines.at]) {
                hottest[call->callee - build->routines.at] = call->taken.count;
                call->callee->main_caller = routine;
            }
        }
    }
}
