# Shortcuts over CMake. Each installs the Debian packages it lacks, unless PGOKIT_INSTALL_PACKAGES=no.
#
#   make          build build/pgokit
#   make test     run the tests, as released and again under the sanitizers
#   make test-adoption   run the slow tests: the packages, the examples, the cluster
#   make demo     profile an example program, rebuild it and measure the gain
#   make bench    time pgokit beside its peers; ONLY=gen picks subjects, RUNS=5 the repetitions
#   make fuzz     fuzz each reader for ten minutes; ONLY=afdo picks targets, DURATION=60 the seconds
#   make lint     check layout, lint rules, types and the layering of src/
#   make format   lay out the C and the Python
#   make clean    remove build/

BUILD := build
CONFIGURE := cmake -G Ninja --log-level=WARNING
RELEASE := -B $(BUILD) -DCMAKE_BUILD_TYPE=Release
SANITIZE := -B $(BUILD)/sanitize -DCMAKE_BUILD_TYPE=Debug -DPGOKIT_SANITIZE=ON
FUZZ := -B $(BUILD)/fuzz -DCMAKE_BUILD_TYPE=Debug -DPGOKIT_FUZZ=ON -DCMAKE_C_COMPILER=clang-22
CTEST := ctest --output-on-failure --no-tests=error -j2

.PHONY: all test test-adoption demo bench fuzz lint format clean
# The targets share one build folder and apt's lock; Ninja brings the parallelism.
.NOTPARALLEL:

all:
	@scripts/install-packages build
	$(CONFIGURE) $(RELEASE)
	cmake --build $(BUILD)

test:
	@scripts/install-packages build test
	$(CONFIGURE) $(RELEASE) -DPGOKIT_WERROR=ON
	cmake --build $(BUILD) --target tests
	$(CTEST) --test-dir $(BUILD)
	$(CONFIGURE) $(SANITIZE) -DPGOKIT_WERROR=ON
	cmake --build $(BUILD)/sanitize --target tests
	$(CTEST) --test-dir $(BUILD)/sanitize

test-adoption: all
	@scripts/install-packages test adoption
	cmake --build $(BUILD) --target test-adoption

demo: all
	@scripts/install-packages demo
	@examples/demo/run $(BUILD)

bench: all
	@scripts/install-packages bench
	@PGOKIT=$(BUILD)/pgokit python3 -m bench $(if $(RUNS),--runs $(RUNS)) $(ONLY)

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
