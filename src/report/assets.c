#include "report/assets.h"

/* The assembler looks for the files where the compiler looks for headers. */
#define FILE_BYTES(name) ".incbin \"report/page/" name "\"\n"
#define EMBED(symbol, bytes)                                                                      \
    __asm__(".pushsection .rodata\n.globl " #symbol "\n.hidden " #symbol "\n" #symbol ":\n" bytes \
            ".byte 0\n"                                                                           \
            ".popsection")

EMBED(pgo_page_markup, FILE_BYTES("page.html"));
EMBED(pgo_page_style, FILE_BYTES("page.css"));

/* A script may use those before it. */
/* clang-format off */
EMBED(pgo_page_script,
      FILE_BYTES("dom.js")
      FILE_BYTES("names.js")
      FILE_BYTES("data.js")
      FILE_BYTES("findings.js")
      FILE_BYTES("health.js")
      FILE_BYTES("changes.js")
      FILE_BYTES("flame.js")
      FILE_BYTES("table.js")
      FILE_BYTES("source.js")
      FILE_BYTES("main.js"));
/* clang-format on */
