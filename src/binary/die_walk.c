#include "binary/die_walk.h"

#include <stdint.h>

/* Without DW_AT_sibling, which Clang leaves out, libdw finds a sibling by reading every entry in between.
 * So after the children of an entry, this goes on from where they end rather than back to their parent. */
bool pgo_die_walk_next(struct pgo_die_walk *walk, bool descend) {
    Dwarf_Die next = {0};
    int status = descend ? dwarf_child(&walk->die, &next) : 1;
    if (status == 0)
        walk->depth++;
    else if (status > 0 && walk->depth > 0)
        status = dwarf_siblingof(&walk->die, &next);

    /* At the end of a list libdw gives the address of the null entry that closes it, or NULL at the unit's.
     */
    while (status > 0 && walk->depth > 1 && next.addr) {
        walk->depth--;
        if (!dwarf_die_addr_die(dwarf_cu_getdwarf(walk->die.cu), (uint8_t *)next.addr + 1, &next) ||
            next.cu != walk->die.cu)
            return false;
        status = *(const uint8_t *)next.addr == 0;
    }
    walk->failed = status < 0;
    if (status == 0)
        walk->die = next;
    return status == 0;
}
