# SPDX-License-Identifier: GPL-2.0-or-later
#
# Builds fpstat from every source under user/. VARIANT selects a build with
# other flags, kept apart in build/VARIANT; tests/tests.mk defines them.

OUT := build$(VARIANT:%=/%)

CFLAGS ?= -O2 -g
FPSTAT_CPPFLAGS = -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -Iuser -Imodule \
	$(addprefix -I,$(sort $(OUT)/user/ $(dir $(PROTO_HEADERS)))) \
	$(addprefix -isystem $(SYSROOT)/usr/include/,traceevent tracefs libtracefs json-c)
FPSTAT_CFLAGS = -std=gnu11 -pthread -Wall -Wextra -Wno-unused-parameter \
	$(CFLAGS) $(CFLAGS_$(VARIANT))
FPSTAT_LIBS := -Wl,--as-needed -lncursesw -ltinfo -ldw -lelf -lzstd -lz -llzma -liberty \
	-lprotobuf-c -ljson-c -linih -ltracefs -ltraceevent -lopencsd_c_api -lopencsd -lresolv -lm

COMPILE = $(CC) $(FPSTAT_CPPFLAGS) $(CPPFLAGS) $(FPSTAT_CFLAGS) -MMD -MP -c -o $@ $<
LINK = $(CC) $(FPSTAT_CFLAGS) $(LDFLAGS) -o $@ -Wl,--whole-archive $(filter %.o %.a,$^) \
	-Wl,--no-whole-archive $(FPSTAT_LIBS) $(LDLIBS)

# $(call step,LABEL) starts a recipe line: short output, unless V=1 or -s.
step = @mkdir -p $(@D)$(newline)$(if $(V)$(findstring s,$(firstword -$(MAKEFLAGS))),,@printf '  %-6s %s\n' $1 $@ &&)
define newline


endef

SOURCES := $(sort $(shell find user -name '*.c'))
PROTOS := $(sort $(shell find user -name '*.proto'))
PROTO_HEADERS := $(PROTOS:%.proto=$(OUT)/%.pb-c.h)
OBJECTS := $(SOURCES:%.c=$(OUT)/%.o) $(PROTO_HEADERS:.h=.o)

$(OUT)/fpstat: $(OBJECTS)
	$(call step,LINK) $(LINK)

$(OUT)/%.pb-c.c $(OUT)/%.pb-c.h: %.proto
	$(call step,PROTO) protoc --proto_path=$(<D) --c_out=$(@D) $<

$(OUT)/%.pb-c.o: $(OUT)/%.pb-c.c | $(PROTO_HEADERS)
	$(call step,CC) $(COMPILE)

PAGE := user/view/flame/page
PAGE_STYLES := $(sort $(wildcard $(PAGE)/style/*.css))
PAGE_MODULES := $(sort $(wildcard $(PAGE)/script/*.mjs))

# The flame graph's page is one file, so its modules become one: without their imports, and with
# main.mjs, the only one that does more than declare, at the end.
$(OUT)/user/page.mjs: $(filter-out %/main.mjs,$(PAGE_MODULES)) $(PAGE)/script/main.mjs
	$(call step,JOIN) sed '/^import /{ :more; /;$$/!{ N; b more; }; d; }' $^ >$@

$(OUT)/user/page.css: $(filter-out %/phone.css,$(PAGE_STYLES)) $(PAGE)/style/phone.css
	$(call step,JOIN) cat $^ >$@

# The compiler does not report what .incbin reads.
$(OUT)/$(PAGE)/page.o: $(PAGE)/page.html $(OUT)/user/page.css $(OUT)/user/page.mjs

$(OUT)/%.o: %.c user/fpstat.mk | $(PROTO_HEADERS)
	$(call step,CC) $(COMPILE)

.SECONDARY:
-include $(shell find $(addprefix $(OUT)/,user module tests) -name '*.d' 2>/dev/null)
