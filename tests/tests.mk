# SPDX-License-Identifier: GPL-2.0-or-later
#
# Test programs, and the targets that run them. See docs/testing.md.

SANITIZE := -O1 -fno-omit-frame-pointer -fno-sanitize-recover=all
CFLAGS_asan := $(SANITIZE) -fsanitize=address,undefined
CFLAGS_tsan := $(SANITIZE) -fsanitize=thread
CFLAGS_fuzz := $(SANITIZE) -fsanitize=address,undefined,fuzzer-no-link
CFLAGS_lint := -g0 -Werror
ifeq ($(VARIANT),fuzz)
CC := clang
endif

# The guest's programs. tests/vm supplies the compiler and SYSROOT.
ifeq ($(VARIANT),arm64)
CC := aarch64-linux-gnu-gcc --sysroot=$(SYSROOT)
LDFLAGS := $(foreach dir,lib usr/lib,-Wl,-rpath-link=$(SYSROOT)/$(dir)/aarch64-linux-gnu)
endif

# All of fpstat but main(), and the parts of the module that are plain C.
PLAIN_MODULE_SOURCES := module/unwind.c module/user_walk.c module/ring.c
ARCHIVE := $(OUT)/libfpstat.a

$(ARCHIVE): $(filter-out %/cmd/main.o,$(OBJECTS)) $(PLAIN_MODULE_SOURCES:%.c=$(OUT)/%.o)
	$(call step,AR) rm -f $@ && $(AR) qcs $@ $^

$(OUT)/unit/%: $(OUT)/tests/unit/%.o $(ARCHIVE)
	$(call step,LINK) $(LINK) -lcmocka

$(OUT)/fuzzers/%: $(OUT)/tests/fuzz/%.o $(ARCHIVE)
	$(call step,LINK) $(LINK) -fsanitize=fuzzer

$(OUT)/tools/%: $(OUT)/tests/tools/%.o $(ARCHIVE)
	$(call step,LINK) $(LINK)

$(OUT)/guest-tools/%: $(OUT)/tests/guest/tools/%.o
	$(call step,LINK) $(LINK)

$(OUT)/relay: $(OUT)/tests/lab/guest/relay.o
	$(call step,LINK) $(LINK)

.PHONY: tools guest-programs test test-all stress bench

tools: $(patsubst tests/tools/%.c,$(OUT)/tools/%,$(wildcard tests/tools/*.c))
guest-programs: $(OUT)/fpstat $(OUT)/relay \
	$(patsubst tests/guest/tools/%.c,$(OUT)/guest-tools/%,$(wildcard tests/guest/tools/*.c))

# Debian's interpreter, which sees Debian's python3-* packages.
PYTHON := PYTHONDONTWRITEBYTECODE=1 PYTHONPATH=tests /usr/bin/python3
PYTEST = $(PYTHON) -m pytest -c tests/pytest.ini --suite=$@ --kernels='$(KERNELS)' \
	$(if $(K),-k '$(K)') $(PYTEST_ARGS) $(or $(T),tests)

test: ## Run the host tests and the 6.12 guest's [T=file K=name KERNELS=...]
	@scripts/packages.sh install build test
	@$(PYTEST)

test-all: ## Add the other kernels, fuzzers, outside validators and a short stress run
	@scripts/packages.sh install build test test-all
	@$(PYTEST)

stress: ## Run the long stress tests and fuzzers
	@scripts/packages.sh install build test test-all stress
	@$(PYTEST)

bench: ## Measure cost and memory beside the peers [B=name]
	@scripts/packages.sh install build test bench
	@$(MAKE) -s fpstat tools
	@status=0; for bench in tests/bench/bench_$(or $(B),*).py; do \
		echo "== $$bench"; $(PYTHON) $$bench || status=1; \
	done; exit $$status
