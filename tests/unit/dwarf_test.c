/* Reads this program's own debug information, with libdw as the oracle. */
#include "binary/dwarf/dwarf.h"
#include "binary/dwarf/ranges.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

enum { KINDS = PGO_DIE_DEFINITION | PGO_DIE_DECLARATION | PGO_DIE_INLINED_CALL };

struct expected_ranges {
    Dwarf_Die *die;
    ptrdiff_t next;
    Dwarf_Addr base;
};

static void check_range(void *context, uint64_t start, uint64_t end) {
    struct expected_ranges *expected = context;
    Dwarf_Addr their_start = 0, their_end = 0;
    expected->next = dwarf_ranges(expected->die, expected->next, &expected->base, &their_start, &their_end);
    g_assert_cmpint(expected->next, >, 0);
    g_assert_cmphex(start, ==, their_start);
    g_assert_cmphex(end, ==, their_end);
}

static uint64_t their_number(Dwarf_Die *die, unsigned name) {
    Dwarf_Attribute attribute;
    Dwarf_Word number = 0;
    dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &number);
    return number;
}

static void check_entry(const struct pgo_die *ours, Dwarf_Die *theirs) {
    g_assert_cmphex(ours->offset, ==, dwarf_dieoffset(theirs));
    struct pgo_declaration declaration;
    g_assert_null(pgo_die_declaration(ours, &declaration));
    Dwarf_Attribute attribute;
    g_assert_cmpstr(declaration.name, ==,
                    dwarf_formstring(dwarf_attr_integrate(theirs, DW_AT_linkage_name, &attribute))
                        ?: dwarf_diename(theirs));
    g_assert_cmpuint(declaration.line, ==, their_number(theirs, DW_AT_decl_line));
    g_assert_cmpuint(declaration.file, ==, their_number(theirs, DW_AT_decl_file));
    g_assert_cmpuint(pgo_die_number(ours, PGO_FIELD_CALL_LINE), ==, their_number(theirs, DW_AT_call_line));

    struct expected_ranges expected = {.die = theirs};
    g_assert_null(pgo_die_ranges(ours, check_range, &expected));
    Dwarf_Addr start, end;
    g_assert_cmpint(dwarf_ranges(theirs, expected.next, &expected.base, &start, &end), ==, 0);
}

/* Returns how many entries it has compared. */
static unsigned check_children(struct pgo_die_walk *walk, Dwarf_Die *parent, unsigned depth) {
    unsigned count = 0;
    Dwarf_Die child;
    for (int status = dwarf_child(parent, &child); status == 0; status = dwarf_siblingof(&child, &child)) {
        if (dwarf_tag(&child) == DW_TAG_subprogram || dwarf_tag(&child) == DW_TAG_inlined_subroutine) {
            g_assert_true(pgo_die_walk_next(walk, KINDS));
            g_assert_cmpuint(walk->depth, ==, depth);
            check_entry(&walk->die, &child);
            count++;
        }
        count += check_children(walk, &child, depth + 1);
    }
    return count;
}

static void test_like_libdw(void) {
    PGO_GUARD(pgo_elf_deinit) struct pgo_elf elf = {0};
    g_assert_null(pgo_elf_init(&elf, "/proc/self/exe"));
    if (!pgo_elf_has_dwarf(&elf)) {
        g_test_skip("built without -g");
        return;
    }
    PGO_OWNED(pgo_finder) *finder = NULL;
    PGO_OWNED(pgo_dwarf) *dwarf = NULL;
    g_assert_null(pgo_finder_create(NULL, &finder));
    g_assert_null(pgo_dwarf_create(&elf, &elf, finder, &(struct pgo_parallel){0}, &dwarf));

    Dwarf *oracle = dwarf_begin_elf(elf.handle, DWARF_C_READ, NULL);
    unsigned count = 0;
    for (uint32_t i = 0; i < pgo_dwarf_unit_count(dwarf); i++) {
        const struct pgo_cu *unit = pgo_dwarf_unit(dwarf, i);
        struct pgo_die_walk walk;
        Dwarf_Die root;
        g_assert_null(pgo_die_walk_init(&walk, unit, pgo_cu_first_entry(unit)));
        g_assert_nonnull(dwarf_offdie(oracle, walk.die.offset, &root));
        count += check_children(&walk, &root, 1);
        g_assert_false(pgo_die_walk_next(&walk, KINDS));
        g_assert_null(walk.error);
    }
    g_assert_cmpuint(count, >, 100);
    dwarf_end(oracle);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/dwarf/like-libdw", test_like_libdw);
    return g_test_run();
}
