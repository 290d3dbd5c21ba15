/* An order-keeping database: loads, updates and queries it. Usage: sqlite SEED ROUNDS. Prints a checksum. */
#include <stdio.h>
#include <stdlib.h>

#include "sqlite3.h"

#define RUN(...) run(sqlite3_mprintf(__VA_ARGS__))

enum { CUSTOMERS = 2000, ORDERS = 20000, REQUESTS = 4000 };

static sqlite3 *db;
static unsigned long long state, checksum;

static int pick(unsigned below) {
    state = state * 6364136223846793005ull + 1442695040888963407ull;
    return (int)((unsigned)(state >> 33) % below);
}

static int add_row(void *context, int count, char **values, char **names) {
    (void)context;
    (void)names;
    for (int i = 0; i < count; i++)
        for (const char *c = values[i]; c && *c; c++)
            checksum = checksum * 31 + (unsigned char)*c;
    return 0;
}

static void run(char *sql) {
    char *error;
    if (sqlite3_exec(db, sql, add_row, NULL, &error)) {
        fprintf(stderr, "%s: %s\n", sql, error);
        exit(1);
    }
    sqlite3_free(sql);
}

static void load(void) {
    RUN("create table customer(id integer primary key, name text, region int);"
        "create table orders(id integer primary key, customer int, amount int, note text);"
        "create index by_customer on orders(customer); create index by_name on customer(name); begin");
    for (int i = 0; i < CUSTOMERS; i++)
        RUN("insert into customer values(%d, 'name-%x', %u)", i, pick(1 << 30), pick(20));
    sqlite3_stmt *insert;
    sqlite3_prepare_v2(db, "insert into orders values(null, ?, ?, 'note ' || hex(?))", -1, &insert, NULL);
    for (int i = 0; i < ORDERS; i++) {
        sqlite3_bind_int(insert, 1, pick(CUSTOMERS));
        sqlite3_bind_int(insert, 2, pick(9999));
        sqlite3_bind_int(insert, 3, pick(1 << 20));
        sqlite3_step(insert);
        sqlite3_reset(insert);
    }
    sqlite3_finalize(insert);
    RUN("commit");
}

static void serve_request(void) {
    switch (pick(5)) {
    case 0:
        RUN("select name, sum(amount) from customer c join orders o on o.customer = c.id where c.id = %u",
            pick(CUSTOMERS));
        break;
    case 1:
        RUN("update orders set amount = amount + %u where customer = %u", pick(9), pick(CUSTOMERS));
        break;
    case 2:
        RUN("select id from customer where name >= 'name-%x' order by name limit 10", pick(256));
        break;
    case 3:
        RUN("delete from orders where id = %u", pick(ORDERS));
        break;
    default:
        RUN("select amount, upper(note) from orders where customer in (%u, %u) order by 1, 2",
            pick(CUSTOMERS), pick(CUSTOMERS));
    }
}

static void report(void) {
    RUN("select region, count(*), max(amount) from orders o join customer c on c.id = o.customer "
        "group by 1 order by 1");
    RUN("select count(distinct amount) from orders where note like '%%3%u%%'", pick(10));
    RUN("select sum(r) from "
        "(select rank() over (partition by customer order by amount) r from orders where id < 4000)");
    RUN("with recursive n(i) as (select 1 union all select i + 1 from n where i < 20000) "
        "select sum(i %% 7) from n");
}

int main(int argc, char **argv) {
    if (argc != 3)
        return 2;
    state = strtoull(argv[1], NULL, 10);
    for (long rounds = strtol(argv[2], NULL, 10); rounds > 0; rounds--) {
        sqlite3_open(":memory:", &db);
        load();
        for (int i = 0; i < REQUESTS; i++)
            serve_request();
        report();
        sqlite3_close(db);
    }
    printf("%llx\n", checksum);
}
