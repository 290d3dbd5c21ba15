/* What pgokit remembers of instructions must be what the decoder says of each. */
#include "isa/x86.h"

#include <Zydis/Zydis.h>
#include <glib.h>

enum { HEADS = 20000, TAILS = 6, LOCK_PREFIX = 0xf0 };

static void compare(const uint8_t *bytes, size_t size) {
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    ZydisDecoderEnableMode(&decoder, ZYDIS_DECODER_MODE_MINIMAL, ZYAN_TRUE);
    ZydisDecodedInstruction expected;
    const struct pgo_x86_instruction found = pgo_x86_identify(bytes, size);
    if (ZYAN_FAILED(ZydisDecoderDecodeInstruction(&decoder, NULL, bytes, size, &expected))) {
        g_assert_cmpint(found.decoded.flow, ==, PGO_FLOW_INVALID);
        return;
    }
    g_assert_cmpint(found.decoded.size, ==, expected.length);
    g_assert_cmpint(found.opcode, ==, pgo_x86_opcode_of(&expected));
    g_assert_cmpint(found.decoded.is_direct, ==, expected.raw.imm[0].is_relative);
    const struct pgo_x86_constants constants = pgo_x86_constants(bytes, size);
    g_assert_cmpint(found.decoded.is_direct ? found.decoded.displacement : constants.immediate, ==,
                    expected.raw.imm[0].value.s);
    if (found.is_rip_relative || constants.field)
        g_assert_cmpint(constants.field ?: found.decoded.displacement, ==, expected.raw.disp.value);
}

/* Each start comes with several ends, some of them cut short. */
static void test_random_bytes(void) {
    static const uint8_t common[] = {0x0f, 0x0f, 0x48, 0x41, 0x66, 0x67, 0xf3, 0xc4, 0xc5, 0x62, 0x05, 0x24};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    uint8_t bytes[ZYDIS_MAX_INSTRUCTION_LENGTH];
    for (int i = 0; i < HEADS * TAILS; i++) {
        for (size_t k = i % TAILS ? g_rand_int_range(random, 2, 7) : 0; k < sizeof bytes; k++)
            bytes[k] =
                g_rand_int(random) % 3 ? g_rand_int(random) : common[g_rand_int(random) % sizeof common];
        if (bytes[0] != LOCK_PREFIX)
            compare(bytes, g_rand_int_range(random, 1, sizeof bytes + 1));
    }
}

static void test_constants(void) {
    const uint8_t field[] = {0x48, 0x83, 0x7b, 0xf8, 0xfe}; /* cmpq $-2, -8(%rbx) */
    g_assert_cmpint(pgo_x86_constants(field, sizeof field).immediate, ==, -2);
    g_assert_cmpint(pgo_x86_constants(field, sizeof field).field, ==, -8);
    const uint8_t local[] = {0x48, 0x8b, 0x44, 0x24, 0x10}; /* movq 16(%rsp), %rax */
    g_assert_cmpint(pgo_x86_constants(local, sizeof local).field, ==, 0);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/x86/random-bytes", test_random_bytes);
    g_test_add_func("/x86/constants", test_constants);
    return g_test_run();
}
