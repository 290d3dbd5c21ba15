/* JavaScript: objects, strings, regular expressions, JSON. Usage: duktape SEED ROUNDS. Prints a checksum. */
#include <stdio.h>
#include <stdlib.h>

#include "duktape.h"

static const char script[] =
    "(function (seed, rounds) {"
    "  function pick(n) { seed = (seed * 16807 + 11) % 2147483647; return seed % n; }"
    "  function Node(key) { this.key = key; this.left = this.right = null; }"
    "  function add(t, k) {"
    "    if (!t) return new Node(k);"
    "    if (k < t.key) t.left = add(t.left, k); else t.right = add(t.right, k);"
    "    return t;"
    "  }"
    "  function height(t) { return t ? 1 + Math.max(height(t.left), height(t.right)) : 0; }"
    "  var sum = 0;"
    "  while (rounds--) {"
    "    var tree = null, rows = [], seen = {}, i;"
    "    for (i = 0; i < 4000; i++) tree = add(tree, pick(1e6));"
    "    for (i = 0; i < 2500; i++)"
    "      rows.push({ id: i, name: 'user' + pick(900).toString(36), tags: [pick(9), 'x' + pick(99)] });"
    "    rows = JSON.parse(JSON.stringify(rows));"
    "    rows.sort(function (a, b) { return a.name < b.name ? -1 : a.name > b.name ? 1 : a.id - b.id; });"
    "    rows.forEach(function (r) { seen[r.name] = (seen[r.name] || 0) + r.tags[0]; });"
    "    var text = Object.keys(seen)"
    "      .map(function (k) { return k.toUpperCase() + '=' + seen[k]; }).join(';');"
    "    sum += height(tree) + text.replace(/[A-F]+(\\d)/g, '$1').split(';')"
    "      .filter(function (s) { return /=1\\d/.test(s); }).length;"
    "  }"
    "  return sum;"
    "})";

int main(int argc, char **argv) {
    if (argc != 3)
        return 2;
    duk_context *js = duk_create_heap_default();
    duk_eval_string(js, script);
    duk_push_int(js, (duk_int_t)strtol(argv[1], NULL, 10));
    duk_push_int(js, (duk_int_t)strtol(argv[2], NULL, 10));
    duk_call(js, 2);
    puts(duk_safe_to_string(js, -1));
}
