#include "check/bolt_judge.h"

#include "binary/machine/fit.h"
#include "binary/machine/hash.h"

#include <inttypes.h>

/* Each objection is a phrase that the caller frees, or NULL if there is none. */

static char *object_to_branches(const struct pgo_bolt_judge *judge, const struct pgo_bolt_function *record,
                                const struct pgo_machine_body *body) {
    const bool is_translated = judge->header->is_translated;
    PGO_FOREACH (branch, record->branches) {
        if (!pgo_bolt_branch_is_local(record, branch)) {
            if (!is_translated && !pgo_machine_fits_exit(body, branch->from))
                return g_strdup_printf("it has no call at offset 0x%" PRIx64, branch->from);
        } else if (!pgo_machine_fit_jump(body, branch->from, branch->to.offset, is_translated).is_valid) {
            return g_strdup_printf("it has no edge from offset 0x%" PRIx64 " to 0x%" PRIx64, branch->from,
                                   branch->to.offset);
        }
    }
    return NULL;
}

static char *object_to_block(const struct pgo_bolt_block *block, const struct pgo_machine_body *body,
                             pgo_block_order order) {
    const uint32_t here = order.at[block->index];
    PGO_FOREACH (call, block->calls) {
        const uint64_t offset = (uint64_t)body->blocks.at[here].offset + call->offset;
        const struct pgo_machine_instruction *instruction = pgo_machine_instruction_at(body, offset);
        if (!instruction || instruction > pgo_machine_last(body, here) ||
            !pgo_role_may_call(instruction->role))
            return g_strdup_printf("it has no call at offset 0x%x of block %u", call->offset, block->index);
    }
    PGO_FOREACH (edge, block->successors)
        if (edge->to >= order.len || !pgo_machine_fit_edge(body, here, order.at[edge->to]).is_valid)
            return g_strdup_printf("it has no edge from block %u to %u", block->index, edge->to);
    return NULL;
}

static char *object_to_blocks(const struct pgo_bolt_judge *judge, const struct pgo_bolt_function *record,
                              const struct pgo_machine_body *body) {
    PGO_LOCAL(pgo_block_order, order);
    order = pgo_machine_block_order(body, judge->header->is_dfs_order);
    PGO_FOREACH (block, record->blocks) {
        if (block->index >= order.len)
            return g_strdup_printf("it has no block %u", block->index);
        char *objection = judge->header->has_branches ? object_to_block(block, body, order) : NULL;
        if (objection)
            return objection;
    }
    return NULL;
}

/* A hash of 0 is one of no code, whatever the function that makes hashes. */
static bool can_check_hash(const struct pgo_bolt_judge *judge, const struct pgo_bolt_function *record) {
    return !judge->header->uses_std_hash || record->hash == 0;
}

static bool has_same_hash(const struct pgo_bolt_judge *judge, const struct pgo_bolt_function *record,
                          const struct pgo_machine_body *body) {
    return record->hash ==
           (body->blocks.len ? pgo_machine_function_hash(body, judge->header->is_dfs_order) : 0);
}

static char *object(const struct pgo_bolt_judge *judge, const struct pgo_bolt_function *record,
                    const struct pgo_machine_body *body) {
    if (judge->header->form == PGO_BOLT_FDATA)
        return object_to_branches(judge, record, body);
    if (record->block_count != body->blocks.len)
        return g_strdup_printf("it has %u block%s, not %u", body->blocks.len,
                               body->blocks.len == 1 ? "" : "s", record->block_count);
    if (!judge->ignore_hash && can_check_hash(judge, record) && !has_same_hash(judge, record, body))
        return g_strdup("its hash differs");
    return object_to_blocks(judge, record, body);
}

bool pgo_bolt_is_same_code(const struct pgo_bolt_judge *judge, const struct pgo_bolt_function *record,
                           const struct pgo_machine_body *body) {
    if (judge->header->form == PGO_BOLT_FDATA) {
        g_autofree char *objection = body->blocks.len ? object_to_branches(judge, record, body) : NULL;
        return body->blocks.len && !objection;
    }
    if (judge->ignore_hash || !can_check_hash(judge, record))
        return record->block_count == body->blocks.len;
    return has_same_hash(judge, record, body);
}

static void conclude(struct pgo_bolt_verdict *verdict, enum pgo_bolt_state state, const char *reason) {
    verdict->state = state;
    verdict->reason = reason;
}

void pgo_bolt_judge(const struct pgo_bolt_judge *judge, const struct pgo_bolt_function *record,
                    const struct pgo_machine_body *body, struct pgo_bolt_verdict *verdict) {
    if (body->obstacle || body->doubt) {
        conclude(verdict, body->obstacle ? PGO_BOLT_NO_CFG : PGO_BOLT_UNVERIFIED,
                 body->obstacle ?: body->doubt);
        return;
    }
    g_autofree char *objection = object(judge, record, body);
    if (objection)
        conclude(verdict, PGO_BOLT_STALE, pgo_bolt_string(judge->arena, objection));
    else if (judge->header->form == PGO_BOLT_YAML && !judge->ignore_hash && !can_check_hash(judge, record))
        conclude(verdict, PGO_BOLT_UNVERIFIED, "its hash is std-hash, which depends on how BOLT was built");
    else
        conclude(verdict, PGO_BOLT_VALID, NULL);
}
