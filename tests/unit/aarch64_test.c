#include "isa/aarch64.h"

#include <glib.h>

static void test_branches(void) {
    /* The words are llvm-mc's; a target counts from the instruction's start. */
    static const struct {
        uint32_t word;
        enum pgo_flow flow;
        int32_t target; /* 0 if it is not direct */
    } cases[] = {
        {0x16000000, PGO_FLOW_JUMP, -134217728},      /* b */
        {0x95ffffff, PGO_FLOW_CALL, 134217724},       /* bl */
        {0x54ffffc1, PGO_FLOW_CONDITIONAL, -8},       /* b.ne */
        {0x547ffff0, PGO_FLOW_CONDITIONAL, 1048572},  /* bc.eq */
        {0xb5800003, PGO_FLOW_CONDITIONAL, -1048576}, /* cbnz */
        {0xb6fc0001, PGO_FLOW_CONDITIONAL, -32768},   /* tbz */
        {0xf4022001, PGO_FLOW_CONDITIONAL, -1024},    /* cbgt */
        {0xd61f0200, PGO_FLOW_INDIRECT_JUMP, 0},      /* br */
        {0xd71f0822, PGO_FLOW_INDIRECT_JUMP, 0},      /* braa */
        {0xd63f0100, PGO_FLOW_CALL, 0},               /* blr */
        {0xd63f0d1f, PGO_FLOW_CALL, 0},               /* blrabz */
        {0xd65f03c0, PGO_FLOW_RETURN, 0},             /* ret */
        {0xd65f0fff, PGO_FLOW_RETURN, 0},             /* retab */
        {0x5500005f, PGO_FLOW_RETURN, 0},             /* retaasppc */
        {0xd69f03e0, PGO_FLOW_TRAP, 0},               /* eret */
        {0xd4000001, PGO_FLOW_TRAP, 0},               /* svc */
        {0xd503245f, PGO_FLOW_NONE, 0},               /* bti */
        {0xd503233f, PGO_FLOW_NONE, 0},               /* paciasp */
        {0x10000080, PGO_FLOW_NONE, 0},               /* adr */
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        uint32_t bytes = GUINT32_TO_LE(cases[i].word);
        struct pgo_decoded decoded = pgo_aarch64_decode((const uint8_t *)&bytes, sizeof bytes);
        g_assert_cmpint(decoded.flow, ==, cases[i].flow);
        g_assert_cmpint(decoded.is_direct ? decoded.size + decoded.displacement : 0, ==, cases[i].target);
    }
    g_assert_cmpint(pgo_aarch64_decode((const uint8_t *)"abc", 3).flow, ==, PGO_FLOW_INVALID);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/aarch64/branches", test_branches);
    return g_test_run();
}
