#include "ir/helper/metadata.h"

#include "ir/helper/llvm.h"

enum { INDIRECT_CALL_TARGETS = 0 }; /* the kind of value profile */

/* Reading */

static bool is_string(LLVMValueRef node, int index, const char *text) {
    LLVMValueRef operand = index < LLVMGetNumOperands(node) ? LLVMGetOperand(node, index) : NULL;
    unsigned len = 0;
    const char *found = operand ? LLVMGetMDString(operand, &len) : NULL;
    return found && len == strlen(text) && memcmp(found, text, len) == 0;
}

/* Frees the entries. */
static pgo_ir_note pick_note(const struct pgo_ir_unit *unit, LLVMValueMetadataEntry *entries, size_t count) {
    pgo_ir_note note = NULL;
    for (size_t i = 0; i < count; i++)
        if (LLVMValueMetadataEntriesGetKind(entries, i) == unit->prof_kind)
            note = LLVMValueMetadataEntriesGetMetadata(entries, i);
    LLVMDisposeValueMetadataEntries(entries);
    return note;
}

/* LLVMGetMetadata() would wrap the node in a value, which takes longer. */
pgo_ir_note pgo_ir_get_note(const struct pgo_ir_unit *unit, pgo_ir_value instruction) {
    size_t count;
    LLVMValueMetadataEntry *entries = LLVMInstructionGetAllMetadataOtherThanDebugLoc(instruction, &count);
    return pick_note(unit, entries, count);
}

enum pgo_ir_annotation pgo_ir_read_weights(const struct pgo_ir_unit *unit, pgo_ir_note note,
                                           pgo_ir_weights *ret) {
    ret->len = 0;
    if (!note)
        return PGO_IR_NOT_ANNOTATED;
    LLVMValueRef node = LLVMMetadataAsValue(unit->context, note);
    if (!is_string(node, 0, "branch_weights"))
        return is_string(node, 0, "unknown") ? PGO_IR_DECLARED_UNKNOWN : PGO_IR_ANNOTATED;
    /* A second string says where the weights came from. */
    for (int i = 1, count = LLVMGetNumOperands(node); i < count; i++) {
        LLVMValueRef weight = LLVMIsAConstantInt(LLVMGetOperand(node, i));
        if (weight)
            PGO_PUSH(*ret, MIN(LLVMConstIntGetZExtValue(weight), UINT32_MAX));
    }
    return PGO_IR_ANNOTATED;
}

enum pgo_ir_annotation pgo_ir_get_entry_count(const struct pgo_ir_unit *unit, pgo_ir_value function,
                                              uint64_t *ret) {
    *ret = PGO_IR_NO_ENTRY_COUNT;
    size_t count;
    LLVMValueMetadataEntry *entries = LLVMGlobalCopyAllMetadata(function, &count);
    pgo_ir_note note = pick_note(unit, entries, count);
    LLVMValueRef node = note ? LLVMMetadataAsValue(unit->context, note) : NULL;
    if (node && is_string(node, 0, "unknown"))
        return PGO_IR_DECLARED_UNKNOWN;
    if (node && LLVMGetNumOperands(node) > 1 && LLVMIsAConstantInt(LLVMGetOperand(node, 1)))
        *ret = LLVMConstIntGetZExtValue(LLVMGetOperand(node, 1));
    return *ret == PGO_IR_NO_ENTRY_COUNT ? PGO_IR_NOT_ANNOTATED : PGO_IR_ANNOTATED;
}

/* Writing */

typedef PGO_VECTOR(LLVMMetadataRef) operand_list;

static LLVMMetadataRef string(const struct pgo_ir_unit *unit, const char *text) {
    return LLVMMDStringInContext2(unit->context, text, strlen(text));
}

static LLVMMetadataRef i32(const struct pgo_ir_unit *unit, uint32_t value) {
    return LLVMValueAsMetadata(LLVMConstInt(LLVMInt32TypeInContext(unit->context), value, false));
}

static LLVMMetadataRef i64(const struct pgo_ir_unit *unit, uint64_t value) {
    return LLVMValueAsMetadata(LLVMConstInt(LLVMInt64TypeInContext(unit->context), value, false));
}

static LLVMMetadataRef field(const struct pgo_ir_unit *unit, const char *key, LLVMMetadataRef value) {
    return LLVMMDNodeInContext2(unit->context, (LLVMMetadataRef[]){string(unit, key), value}, 2);
}

static void annotate(const struct pgo_ir_unit *unit, LLVMValueRef instruction, operand_list operands) {
    LLVMMetadataRef node = LLVMMDNodeInContext2(unit->context, operands.at, operands.len);
    LLVMSetMetadata(instruction, unit->prof_kind, LLVMMetadataAsValue(unit->context, node));
}

void pgo_ir_set_weights(const struct pgo_ir_unit *unit, pgo_ir_value instruction, const uint32_t *weights,
                        uint32_t count) {
    PGO_LOCAL(operand_list, operands);
    PGO_PUSH(operands, string(unit, "branch_weights"));
    for (uint32_t i = 0; i < count; i++)
        PGO_PUSH(operands, i32(unit, weights[i]));
    annotate(unit, instruction, operands);
}

void pgo_ir_drop_annotation(const struct pgo_ir_unit *unit, pgo_ir_value instruction) {
    LLVMSetMetadata(instruction, unit->prof_kind, NULL);
}

void pgo_ir_set_calls_cold(const struct pgo_ir_unit *unit, pgo_ir_value terminator) {
    PGO_IR_FOREACH_INSTRUCTION (at, LLVMGetInstructionParent(terminator)) {
        if (!pgo_ir_is_call_or_invoke(at))
            continue;
        LLVMValueRef callee = LLVMGetCalledValue(at);
        if (LLVMIsAConstant(callee) || LLVMIsAInlineAsm(callee))
            pgo_ir_set_weights(unit, at, &(uint32_t){0}, 1);
        else
            pgo_ir_drop_annotation(unit, at);
    }
}

void pgo_ir_set_targets(const struct pgo_ir_unit *unit, pgo_ir_value call, uint64_t total,
                        const struct pgo_target *targets, uint32_t count) {
    PGO_LOCAL(operand_list, operands);
    PGO_PUSH(operands, string(unit, "VP"));
    PGO_PUSH(operands, i32(unit, INDIRECT_CALL_TARGETS));
    PGO_PUSH(operands, i64(unit, total));
    for (uint32_t i = 0; i < count; i++) {
        PGO_PUSH(operands, i64(unit, pgo_name_guid(targets[i].name)));
        PGO_PUSH(operands, i64(unit, targets[i].count));
    }
    annotate(unit, call, operands);
}

void pgo_ir_set_entry_count(const struct pgo_ir_unit *unit, pgo_ir_value function, uint64_t count) {
    LLVMGlobalSetMetadata(function, unit->prof_kind, field(unit, "function_entry_count", i64(unit, count)));
}

/* The whole profile */

static const char SUMMARY_FLAG[] = "ProfileSummary";

/* LLVM-C can only add a flag. */
static void set_module_flag(const struct pgo_ir_unit *unit, const char *key, LLVMMetadataRef value) {
    enum { BEHAVIOUR, KEY, VALUE };
    static const char list[] = "llvm.module.flags";
    unsigned count = LLVMGetNamedMetadataNumOperands(unit->module, list);
    g_autofree LLVMValueRef *flags = g_new(LLVMValueRef, count);
    LLVMGetNamedMetadataOperands(unit->module, list, flags);
    for (unsigned i = 0; i < count; i++) {
        if (LLVMGetNumOperands(flags[i]) > VALUE && is_string(flags[i], KEY, key)) {
            LLVMReplaceMDNodeOperandWith(flags[i], VALUE, value);
            return;
        }
    }
    LLVMAddModuleFlag(unit->module, LLVMModuleFlagBehaviorError, key, strlen(key), value);
}

void pgo_ir_set_summary(const struct pgo_ir_unit *unit, const struct pgo_summary *summary, bool is_partial) {
    LLVMMetadataRef percentiles[PGO_CUTOFF_COUNT];
    for (int i = 0; i < PGO_CUTOFF_COUNT; i++) {
        struct pgo_percentile each = summary->percentiles[i];
        LLVMMetadataRef parts[] = {i32(unit, each.cutoff), i64(unit, each.min_count),
                                   i32(unit, each.records)};
        percentiles[i] = LLVMMDNodeInContext2(unit->context, parts, G_N_ELEMENTS(parts));
    }
    LLVMMetadataRef fields[] = {
        field(unit, "ProfileFormat", string(unit, "SampleProfile")),
        field(unit, "TotalCount", i64(unit, summary->samples)),
        field(unit, "MaxCount", i64(unit, summary->max_count)),
        field(unit, "MaxInternalCount", i64(unit, 0)),
        field(unit, "MaxFunctionCount", i64(unit, summary->max_head)),
        field(unit, "NumCounts", i64(unit, summary->records)),
        field(unit, "NumFunctions", i64(unit, summary->functions)),
        field(unit, "IsPartialProfile", i64(unit, is_partial)),
        field(unit, "PartialProfileRatio",
              LLVMValueAsMetadata(LLVMConstReal(LLVMDoubleTypeInContext(unit->context), 0))),
        field(unit, "DetailedSummary", LLVMMDNodeInContext2(unit->context, percentiles, PGO_CUTOFF_COUNT)),
    };
    set_module_flag(unit, SUMMARY_FLAG, LLVMMDNodeInContext2(unit->context, fields, G_N_ELEMENTS(fields)));
}

bool pgo_ir_erase_profile(const struct pgo_ir_unit *unit) {
    if (!LLVMGetModuleFlag(unit->module, SUMMARY_FLAG, strlen(SUMMARY_FLAG)))
        return false;
    PGO_IR_FOREACH_FUNCTION (function, unit) {
        LLVMGlobalEraseMetadata(function, unit->prof_kind);
        PGO_IR_FOREACH_BLOCK (block, function) {
            PGO_IR_FOREACH_INSTRUCTION (at, block) {
                LLVMValueRef node = LLVMGetMetadata(at, unit->prof_kind);
                if (node && !is_string(node, 1, "expected"))
                    pgo_ir_drop_annotation(unit, at);
            }
        }
    }
    return true;
}

/* Tags */

static unsigned tag_kind(const struct pgo_ir_unit *unit) {
    static const char name[] = "pgokit.tag";
    return LLVMGetMDKindIDInContext(unit->context, name, strlen(name));
}

const struct pgo_name *pgo_ir_get_tag(const struct pgo_ir_unit *unit, pgo_ir_value instruction,
                                      struct pgo_names *names) {
    LLVMValueRef node = LLVMGetMetadata(instruction, tag_kind(unit));
    unsigned len;
    const char *text =
        node && LLVMGetNumOperands(node) == 1 ? LLVMGetMDString(LLVMGetOperand(node, 0), &len) : NULL;
    return text ? pgo_names_intern(names, text, len) : NULL;
}

void pgo_ir_set_tag(const struct pgo_ir_unit *unit, pgo_ir_value instruction, const struct pgo_name *tag) {
    LLVMMetadataRef node =
        tag ? LLVMMDNodeInContext2(unit->context, (LLVMMetadataRef[]){string(unit, tag->text)}, 1) : NULL;
    LLVMSetMetadata(instruction, tag_kind(unit), node ? LLVMMetadataAsValue(unit->context, node) : NULL);
}
