#include "record/interpreter/effects.h"

static bool is_integer_computation(const ZydisDecodedInstruction *is) {
    switch (is->meta.category) {
    case ZYDIS_CATEGORY_BINARY:
    case ZYDIS_CATEGORY_BITBYTE:
    case ZYDIS_CATEGORY_CMOV:
    case ZYDIS_CATEGORY_CONVERT:
    case ZYDIS_CATEGORY_DATAXFER:
    case ZYDIS_CATEGORY_LOGICAL:
    case ZYDIS_CATEGORY_ROTATE:
    case ZYDIS_CATEGORY_SEMAPHORE:
    case ZYDIS_CATEGORY_SETCC:
    case ZYDIS_CATEGORY_SHIFT:
        return true;
    case ZYDIS_CATEGORY_FLAGOP:
        return !((is->cpu_flags->modified | is->cpu_flags->set_0 | is->cpu_flags->set_1) &
                 (ZYDIS_CPUFLAG_DF | ZYDIS_CPUFLAG_IF));
    default:
        return false;
    }
}

bool pgo_instruction_only_computes(const struct pgo_full_instruction *instruction) {
    const ZydisDecodedInstruction *is = &instruction->is;
    switch (is->mnemonic) {
    case ZYDIS_MNEMONIC_FXSAVE:
    case ZYDIS_MNEMONIC_FXSAVE64:
    case ZYDIS_MNEMONIC_FXRSTOR:
    case ZYDIS_MNEMONIC_FXRSTOR64:
    case ZYDIS_MNEMONIC_LDMXCSR:
    case ZYDIS_MNEMONIC_VLDMXCSR:
        return false;
    default:
        break;
    }
    switch (is->meta.isa_ext) {
    case ZYDIS_ISA_EXT_BASE:
    case ZYDIS_ISA_EXT_LONGMODE:
        return is_integer_computation(is);
    case ZYDIS_ISA_EXT_ADOX_ADCX:
    case ZYDIS_ISA_EXT_AES:
    case ZYDIS_ISA_EXT_GFNI:
    case ZYDIS_ISA_EXT_LZCNT:
    case ZYDIS_ISA_EXT_MMX:
    case ZYDIS_ISA_EXT_MOVBE:
    case ZYDIS_ISA_EXT_PCLMULQDQ:
    case ZYDIS_ISA_EXT_SHA:
    case ZYDIS_ISA_EXT_SSE:
    case ZYDIS_ISA_EXT_SSE2:
    case ZYDIS_ISA_EXT_SSE3:
    case ZYDIS_ISA_EXT_SSE4:
    case ZYDIS_ISA_EXT_SSE4A:
    case ZYDIS_ISA_EXT_SSSE3:
    case ZYDIS_ISA_EXT_X87:
    case ZYDIS_ISA_EXT_AVX:
    case ZYDIS_ISA_EXT_AVX2:
    case ZYDIS_ISA_EXT_AVX2GATHER:
    case ZYDIS_ISA_EXT_AVX512EVEX:
    case ZYDIS_ISA_EXT_AVX512VEX:
    case ZYDIS_ISA_EXT_AVXAES:
    case ZYDIS_ISA_EXT_AVX_VNNI:
    case ZYDIS_ISA_EXT_BMI1:
    case ZYDIS_ISA_EXT_BMI2:
    case ZYDIS_ISA_EXT_F16C:
    case ZYDIS_ISA_EXT_FMA:
    case ZYDIS_ISA_EXT_VAES:
    case ZYDIS_ISA_EXT_VPCLMULQDQ:
        return true;
    default:
        return false;
    }
}

/* Whether its operands are all that it changes. */
static bool is_bounded(const struct pgo_full_instruction *instruction) {
    switch (instruction->is.mnemonic) {
    case ZYDIS_MNEMONIC_CPUID:
    case ZYDIS_MNEMONIC_LEA:
    case ZYDIS_MNEMONIC_LEAVE:
    case ZYDIS_MNEMONIC_POP:
    case ZYDIS_MNEMONIC_PUSH:
    case ZYDIS_MNEMONIC_PUSHFQ:
    case ZYDIS_MNEMONIC_RDPID:
    case ZYDIS_MNEMONIC_RDPKRU:
    case ZYDIS_MNEMONIC_RDRAND:
    case ZYDIS_MNEMONIC_RDSEED:
    case ZYDIS_MNEMONIC_RDSSPQ:
    case ZYDIS_MNEMONIC_RDTSC:
    case ZYDIS_MNEMONIC_RDTSCP:
    case ZYDIS_MNEMONIC_XGETBV:
        return true;
    default:
        return pgo_instruction_only_computes(instruction);
    }
}

static bool is_x87_register(ZydisRegister name) {
    return name >= ZYDIS_REGISTER_ST0 && name <= ZYDIS_REGISTER_MM7;
}

bool pgo_instruction_uses_x87(const struct pgo_full_instruction *instruction) {
    for (int i = 0; i < instruction->is.operand_count; i++)
        if (instruction->operands[i].type == ZYDIS_OPERAND_TYPE_REGISTER &&
            is_x87_register(instruction->operands[i].reg.value))
            return true;
    return instruction->is.meta.isa_ext == ZYDIS_ISA_EXT_X87 ||
           instruction->is.meta.isa_ext == ZYDIS_ISA_EXT_MMX;
}

static pgo_places places_of(ZydisRegister name) {
    int general = pgo_general_register(name), vector = pgo_vector_register(name);
    if (general >= 0)
        return PGO_PLACE_GENERAL(general);
    if (vector >= 0)
        return PGO_PLACE_XMM(vector) | (name >= ZYDIS_REGISTER_YMM0 ? PGO_PLACE_ABOVE_XMM(vector) : 0);
    if (name >= ZYDIS_REGISTER_K0 && name <= ZYDIS_REGISTER_K7)
        return PGO_PLACE_MASK(name - ZYDIS_REGISTER_K0);
    return 0;
}

static void add_register(struct pgo_effects *effects, const ZydisDecodedInstruction *is,
                         const ZydisDecodedOperand *operand) {
    ZydisRegister name = operand->reg.value;
    pgo_places places = places_of(name);
    int vector = pgo_vector_register(name);
    bool is_legacy = is->encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY;
    bool is_partial = vector >= 0 ? is_legacy && operand->size < 128
                                  : name >= ZYDIS_REGISTER_AL && name <= ZYDIS_REGISTER_R15W;
    /* A scan of zero leaves its target alone. */
    bool is_scan = is->mnemonic == ZYDIS_MNEMONIC_BSF || is->mnemonic == ZYDIS_MNEMONIC_BSR;
    if (operand->actions != ZYDIS_OPERAND_ACTION_WRITE || is_partial || is_scan)
        effects->reads |= places;
    effects->may_raise_exceptions |= vector >= 0 && is->meta.category != ZYDIS_CATEGORY_DATAXFER;
    if (!(operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
        return;
    effects->writes |= places | (vector >= 0 && !is_legacy ? PGO_PLACE_ABOVE_XMM(vector) : 0);
    if (!places && !is_x87_register(name) && ZydisRegisterGetClass(name) != ZYDIS_REGCLASS_FLAGS &&
        name != ZYDIS_REGISTER_MXCSR)
        effects->obstacle = PGO_END(UNSUPPORTED);
}

static bool is_bit_string(const struct pgo_full_instruction *instruction) {
    ZydisMnemonic mnemonic = instruction->is.mnemonic;
    return (mnemonic == ZYDIS_MNEMONIC_BTS || mnemonic == ZYDIS_MNEMONIC_BTR ||
            mnemonic == ZYDIS_MNEMONIC_BTC) &&
           instruction->operands[1].type == ZYDIS_OPERAND_TYPE_REGISTER;
}

static void add_memory(struct pgo_effects *effects, const struct pgo_full_instruction *instruction,
                       const ZydisDecodedOperand *operand) {
    pgo_places places = places_of(operand->mem.base) | places_of(operand->mem.index);
    effects->reads |= places;
    effects->address_reads |= places & PGO_PLACES_GENERAL;
    if (!(operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
        return;
    effects->store_size = operand->size / 8;
    bool is_plain = operand == pgo_instruction_memory(instruction) &&
                    operand->mem.type == ZYDIS_MEMOP_TYPE_MEM && !is_bit_string(instruction) &&
                    instruction->is.meta.category != ZYDIS_CATEGORY_POP;
    if (!is_plain && instruction->is.meta.category != ZYDIS_CATEGORY_PUSH)
        effects->obstacle = PGO_END(UNKNOWN_ADDRESS);
}

/* Whether it is like `xor %eax, %eax`, whose result does not depend on the register. */
static bool is_clearing_idiom(const struct pgo_full_instruction *instruction) {
    const ZydisDecodedInstruction *is = &instruction->is;
    switch (is->mnemonic) {
    case ZYDIS_MNEMONIC_XOR:
    case ZYDIS_MNEMONIC_SUB:
    case ZYDIS_MNEMONIC_PXOR:
    case ZYDIS_MNEMONIC_XORPS:
    case ZYDIS_MNEMONIC_XORPD:
    case ZYDIS_MNEMONIC_VPXOR:
    case ZYDIS_MNEMONIC_VXORPS:
    case ZYDIS_MNEMONIC_VXORPD:
        break;
    default:
        return false;
    }
    const ZydisDecodedOperand *last = &instruction->operands[is->operand_count_visible - 1];
    return is->encoding != ZYDIS_INSTRUCTION_ENCODING_EVEX && last->size >= 32 &&
           last[0].type == ZYDIS_OPERAND_TYPE_REGISTER && last[-1].type == ZYDIS_OPERAND_TYPE_REGISTER &&
           last[0].reg.value == last[-1].reg.value;
}

/* Adds what the operands do not say. */
static void add_implied(struct pgo_effects *effects, const struct pgo_full_instruction *instruction) {
    const ZydisDecodedInstruction *is = &instruction->is;
    if (is_clearing_idiom(instruction)) {
        effects->reads = 0;
        effects->may_raise_exceptions = false;
    }
    if (pgo_instruction_uses_x87(instruction)) {
        effects->reads |= PGO_PLACE_X87;
        effects->writes |= PGO_PLACE_X87;
        effects->may_raise_exceptions |= is->meta.category == ZYDIS_CATEGORY_CONVERT;
    }
    if (is->meta.category == ZYDIS_CATEGORY_CONVERT && is->meta.isa_ext != ZYDIS_ISA_EXT_BASE &&
        is->meta.isa_ext != ZYDIS_ISA_EXT_LONGMODE)
        effects->may_raise_exceptions = true;
    if (is->mnemonic == ZYDIS_MNEMONIC_STMXCSR || is->mnemonic == ZYDIS_MNEMONIC_VSTMXCSR)
        effects->reads |= PGO_PLACE_SSE_EXCEPTIONS;
    if (is->mnemonic == ZYDIS_MNEMONIC_VZEROUPPER || is->mnemonic == ZYDIS_MNEMONIC_VZEROALL)
        effects->writes |= PGO_PLACE_ABOVE_XMM(16) - PGO_PLACE_ABOVE_XMM(0);
    if (is->mnemonic == ZYDIS_MNEMONIC_VZEROALL)
        effects->writes |= PGO_PLACE_XMM(16) - PGO_PLACE_XMM(0);

    if (is->meta.category == ZYDIS_CATEGORY_AVX512_VP2INTERSECT) /* it writes a pair of masks */
        effects->writes |= PGO_PLACE_MASK(ZydisRegisterGetId(instruction->operands[0].reg.value) ^ 1);

    bool pushes = is->meta.category == ZYDIS_CATEGORY_PUSH;
    bool pops = is->meta.category == ZYDIS_CATEGORY_POP &&
                !(instruction->operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER &&
                  pgo_general_register(instruction->operands[0].reg.value) == PGO_RSP);
    if (pushes || pops) {
        effects->stack_change = (int8_t)(is->operand_width / (pushes ? -8 : 8));
        effects->writes &= ~PGO_PLACE_GENERAL(PGO_RSP);
    }
}

struct pgo_effects pgo_effects_of(const struct pgo_full_instruction *instruction) {
    const ZydisDecodedInstruction *is = &instruction->is;
    struct pgo_effects effects = {.is_described = true,
                                  .is_branch = is->meta.branch_type != ZYDIS_BRANCH_TYPE_NONE};
    /* Their operands are only padding, or hints. */
    if (is->mnemonic == ZYDIS_MNEMONIC_NOP || is->meta.category == ZYDIS_CATEGORY_PREFETCH)
        return effects;
    if (!is_bounded(instruction))
        effects.obstacle = PGO_END(UNSUPPORTED);
    for (const ZydisDecodedOperand *operand = instruction->operands;
         operand < instruction->operands + is->operand_count; operand++) {
        if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER)
            add_register(&effects, is, operand);
        else if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
            add_memory(&effects, instruction, operand);
    }
    add_implied(&effects, instruction);
    if (is->cpu_flags)
        effects.flags = pgo_flags_from_rflags(is->cpu_flags->modified | is->cpu_flags->set_0 |
                                              is->cpu_flags->set_1 | is->cpu_flags->undefined);
    /* Zydis 4.0 leaves out the flags that these clear. */
    if (is->mnemonic == ZYDIS_MNEMONIC_VTESTPS || is->mnemonic == ZYDIS_MNEMONIC_VTESTPD ||
        is->mnemonic == ZYDIS_MNEMONIC_VPTEST)
        effects.flags = PGO_ALL_FLAGS;
    if (effects.is_branch)
        effects.obstacle = PGO_END(UNKNOWN_BRANCH);
    return effects;
}

enum pgo_op_step pgo_forget_results(struct pgo_machine *machine, const struct pgo_op *op,
                                    const struct pgo_effects *effects) {
    PGO_TRY_STEP(effects->obstacle);
    if (effects->store_size) {
        bool pushes = effects->stack_change < 0;
        if (machine->unknown & (pushes ? PGO_PLACE_GENERAL(PGO_RSP) : effects->address_reads))
            return PGO_END(UNKNOWN_ADDRESS);
        uint64_t address =
            pushes ? machine->registers[PGO_RSP] + effects->stack_change : pgo_operand_address(machine, op);
        PGO_TRY_STEP(pgo_view_write(&machine->view, address, effects->store_size, NULL));
    }
    machine->registers[PGO_RSP] += effects->stack_change;
    machine->unknown |= effects->writes | (effects->may_raise_exceptions ? PGO_PLACE_SSE_EXCEPTIONS : 0);
    machine->flags.unknown |= effects->flags;
    return PGO_STEP_NEXT;
}
