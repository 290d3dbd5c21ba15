# Shortcuts over CMake. Each installs the Debian packages it lacks, unless PGOKIT_INSTALL_PACKAGES=no.
#
#   make                build build/pgokit and libpgokit
#   make install        install them under PREFIX=/usr/local, and below DESTDIR if that is set
#   make uninstall      remove them from there
#   make deb            make a Debian package in build/
#   make test           run the tests, as released and again under the sanitizers
#   make test-adoption  run the slow tests: the packages, the examples, the cluster
#   make test-threads   run the tests of the commands under ThreadSanitizer
#   make demo           profile an example program, rebuild it and measure the gain
#   make bench          time pgokit beside its peers; ONLY=gen picks subjects, RUNS=3 the repetitions;
#                       WRITE=1 puts the tables into docs/performance.md
#   make fuzz           fuzz each reader for ten minutes; ONLY=bolt picks targets, DURATION=60 the seconds
#   make lint           check layout, lint rules, types and the layering of src/
#   make format         lay out the C and the Python
#   make clean          remove build/

PREFIX ?= /usr/local
# Not every shell expands the tilde of PREFIX=~/.local.
export override PREFIX := $(PREFIX:~/%=$(HOME)/%)

BUILD := build
CONFIGURE := cmake -G Ninja --log-level=WARNING
RELEASE := -B $(BUILD) -DCMAKE_BUILD_TYPE=Release -DPGOKIT_EMBED_LIBRARIES=ON
# The package uses shared libraries, so that apt's updates reach it.
PACKAGED := -B $(BUILD)/deb -DCMAKE_BUILD_TYPE=Release -DBUILD_TESTING=OFF
SANITIZE := -B $(BUILD)/sanitize -DCMAKE_BUILD_TYPE=Debug -DPGOKIT_SANITIZE=ON
THREADS := -B $(BUILD)/threads -DCMAKE_BUILD_TYPE=Debug -DPGOKIT_SANITIZE_THREADS=ON
FUZZ := -B $(BUILD)/fuzz -DCMAKE_BUILD_TYPE=Debug -DPGOKIT_FUZZ=ON -DCMAKE_C_COMPILER=clang-22
CTEST := ctest --output-on-failure --no-tests=error -j2

.PHONY: all built install uninstall deb-contents deb test test-adoption test-threads demo bench fuzz lint format clean
# The targets share one build folder and apt's lock; Ninja brings the parallelism.
.NOTPARALLEL:

all:
	@scripts/install-packages build
	$(CONFIGURE) $(RELEASE)
	cmake --build $(BUILD)

# Under sudo, configuring again would leave root's files in the build folder.
built: $(if $(wildcard $(BUILD)/build.ninja),,all)
	cmake --build $(BUILD)

install: built
	@packaging/install $(BUILD) "$$PREFIX"

uninstall: built
	@packaging/uninstall $(BUILD) "$$PREFIX"

deb-contents:
	@scripts/install-packages build deb
	$(CONFIGURE) $(PACKAGED)
	cmake --build $(BUILD)/deb

deb: deb-contents
	@packaging/deb $(BUILD)/deb $(BUILD)

test:
	@scripts/install-packages build test
	$(CONFIGURE) $(RELEASE) -DPGOKIT_WERROR=ON
	cmake --build $(BUILD) --target tests
	$(CTEST) --test-dir $(BUILD)
	$(CONFIGURE) $(SANITIZE) -DPGOKIT_WERROR=ON
	cmake --build $(BUILD)/sanitize --target tests
	$(CTEST) --test-dir $(BUILD)/sanitize

test-adoption: all deb-contents
	@scripts/install-packages test adoption
	cmake --build $(BUILD) --target test-adoption

test-threads:
	@scripts/install-packages build test
	$(CONFIGURE) $(THREADS)
	cmake --build $(BUILD)/threads --target tests
	LIT_FILTER_OUT='(record|interpreter)/' $(CTEST) --test-dir $(BUILD)/threads -R commands

demo: all
	@scripts/install-packages demo
	@examples/demo/run $(BUILD)

bench: all
	@scripts/install-packages bench
	@PGOKIT=$(BUILD)/pgokit python3 -m bench $(if $(RUNS),--runs $(RUNS)) $(if $(WRITE),--write) $(ONLY)

fuzz: all
	@scripts/install-packages test fuzz
	$(CONFIGURE) $(FUZZ)
	cmake --build $(BUILD)/fuzz --target fuzzers
	@fuzz/run $(BUILD) $(or $(DURATION),600) $(ONLY)

lint:
	@scripts/install-packages build lint
	$(CONFIGURE) $(RELEASE)
	@scripts/lint check $(BUILD)

format:
	@scripts/install-packages lint
	@scripts/lint format

clean:
	rm -rf $(BUILD)
