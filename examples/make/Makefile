CC = gcc
CFLAGS ?= -O2
VPATH = ../query
OBJECTS = build/csv.o build/formula.o build/main.o
PROFILE = query.afdo

# The same flags go to every compile and link. They use the profile once there is one.
PGO_FLAGS := $(shell pgokit flags '$(CC)' $(addprefix --use=,$(wildcard $(PROFILE))))
$(if $(PGO_FLAGS),,$(error pgokit flags failed))

build/query: $(OBJECTS)
	$(CC) $(CFLAGS) $(PGO_FLAGS) $(LDFLAGS) $^ -o $@

# GCC's depfile does not list the profile.
build/%.o: %.c $(wildcard $(PROFILE)) | build
	$(CC) $(CFLAGS) $(PGO_FLAGS) -MMD -c $< -o $@

build:
	mkdir $@

train: build/query
	pgokit record --rate 1000000 -o build/perf.data -- $< 1 500
	pgokit gen build/perf.data -b $< -o $(PROFILE)

.PHONY: train
-include $(OBJECTS:.o=.d)
