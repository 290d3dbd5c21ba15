CC = clang-22
BOLT = llvm-bolt-22
CFLAGS = -O2
SOURCES = $(wildcard ../query/*.c)

# BOLT rearranges finished machine code, so it needs a recording of the very binary that it rewrites.
build/bolted: build/optimized build/optimized.fdata
	flags=$$(pgokit flags $(BOLT) --use $<.fdata) && $(BOLT) $< $$flags -o $@

build/optimized: build/plain.prof
	flags=$$(pgokit flags '$(CC)' --bolt --use $<) && $(CC) $(CFLAGS) $$flags $(SOURCES) -o $@

build/plain: $(SOURCES) $(wildcard ../query/*.h)
	mkdir -p build
	flags=$$(pgokit flags '$(CC)') && $(CC) $(CFLAGS) $$flags $(SOURCES) -o $@

%.data: %
	pgokit record --rate 1000000 -o $@ -- $< 1 500

%.prof: %.data
	pgokit gen $< -b $* -o $@

%.fdata: %.data
	pgokit gen $< -b $* -f bolt -o $@
