#include "cli/ranking.h"

#include <stdio.h>

struct pgo_error *pgo_ranking_check(struct pgo_ranking *ranking, const struct pgo_cli *cli, bool unlimited) {
    enum { DEFAULT_LEN = 10 };
    if (ranking->top < 0)
        return pgo_cli_misuse(cli, "--topn takes a whole number from 1");
    if (ranking->top == 0)
        ranking->top = ranking->all || unlimited ? INT_MAX : DEFAULT_LEN;
    ranking->style.brief = !ranking->all;
    return NULL;
}

uint32_t pgo_ranking_len(const struct pgo_ranking *ranking, uint32_t count) {
    return MIN(count, (uint32_t)ranking->top);
}

void pgo_ranking_print_rest(const struct pgo_ranking *ranking, uint32_t count) {
    uint32_t rest = count - pgo_ranking_len(ranking, count);
    if (rest)
        printf("... and %s more, which --all lists\n", pgo_grouped(rest).text);
}
