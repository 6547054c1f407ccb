# SPDX-License-Identifier: GPL-2.0-or-later
#
# The entry points; "make help" lists them. The module itself is described by Kbuild.

KVER ?= $(shell uname -r)
KDIR ?= /lib/modules/$(KVER)/build

PREFIX ?= /usr/local
MODULE_DIR ?= /lib/modules/$(KVER)/updates
# Raspberry Pi OS's firmware looks here. Where there is no such folder, none is made.
OVERLAY_DIR ?= /boot/firmware/overlays

.DELETE_ON_ERROR:
MAKEFLAGS += --no-builtin-rules --no-print-directory

.PHONY: all run selftest fpstat module extras lint deb clean help
.PHONY: install install-fpstat install-overlay install-module install-unit uninstall

all: ## Build fpsample.ko and build/fpstat on a Pi [KVER=release KDIR=headers]
	@scripts/native.sh check '$(KDIR)' build
	@$(MAKE) module fpstat

run: ## Build, load the module and show fpstat top; off a Pi, in a guest under load
	@scripts/run.sh demo '$(KDIR)'

selftest: ## Check known answers on this very board; off a Pi, in a guest
	@scripts/run.sh selftest '$(KDIR)'

# The test loads alone, in a folder of their own for Kbuild to write in.
build/selftest/Kbuild: tests/guest/modules/Kbuild $(wildcard tests/guest/modules/*.[chS])
	$(call step,COPY) cp $(filter tests/guest/modules/workload% %/spare_line.h,$^) $(@D)
	@sed -e '/^obj-/d' -e '1a obj-m := workload.o' $< >$@

# Without the user's CFLAGS, which could change the known answers.
build/selftest/two-callers build/selftest/be-late: build/selftest/%: tests/guest/tools/%.c
	$(call step,CC) $(CC) -O2 -D_GNU_SOURCE -pthread -o $@ $<

fpstat: ## Build build/fpstat for this host, of any architecture
	@scripts/packages.sh require build
	@scripts/libraries.sh $(CC) $(FPSTAT_CPPFLAGS) $(CPPFLAGS) $(CFLAGS)
	@$(MAKE) build/fpstat

module:
	@scripts/native.sh check '$(KDIR)'
	$(MAKE) -C '$(KDIR)' M='$(CURDIR)' modules

include user/fpstat.mk
# The Debian packages are built without the tests.
-include tests/tests.mk

extras: fpstat
	@scripts/packages.sh require extras
	@$(MAKE) build/fpstat.1 build/fpsample.4 build/fpsample.dtbo

build/commands.scd: docs/man/commands.sh build/fpstat
	$(call step,MAN) $^ >$@

build/fpstat.1: docs/man/fpstat.1.scd build/commands.scd
	$(call step,MAN) sed '/^;.*commands.sh/r build/commands.scd' $< | scdoc >$@

build/fpsample.4: docs/man/fpsample.4.scd
	$(call step,MAN) scdoc <$< >$@

build/fpsample.dtbo: dts/fpsample-overlay.dts
	$(call step,DTC) dtc -@ -I dts -O dtb -o $@ $<

ROOTED := $(DESTDIR)$(PREFIX)
COMPLETION := $(ROOTED)/share/bash-completion/completions/fpstat
AGENT_UNIT := $(ROOTED)/lib/systemd/system/fpstat-agent.service
# A machine that only reads recordings gets fpstat alone.
WANTS_MODULE := $(filter aarch64 arm% command,$(shell uname -m) $(origin KDIR))

install: install-fpstat $(if $(WANTS_MODULE),install-overlay install-module install-unit) ## Install [DESTDIR= PREFIX=]

install-fpstat: extras
	install -D -m 755 build/fpstat $(ROOTED)/bin/fpstat
	install -D -m 644 build/fpstat.1 $(ROOTED)/share/man/man1/fpstat.1
	install -D -m 644 build/fpsample.4 $(ROOTED)/share/man/man4/fpsample.4
	install -D -m 644 module/uapi/fpsample.h $(ROOTED)/include/linux/fpsample.h
	install -D -m 644 user/fpstat.bash $(COMPLETION)

install-overlay: extras
	install -D -m 644 build/fpsample.dtbo $(ROOTED)/share/fpsample/fpsample.dtbo
	$(if $(wildcard $(DESTDIR)$(OVERLAY_DIR)),cp build/fpsample.dtbo $(DESTDIR)$(OVERLAY_DIR))

install-module: module
	install -D -m 644 fpsample.ko $(DESTDIR)$(MODULE_DIR)/fpsample.ko
	$(if $(DESTDIR),,depmod $(KVER))

install-unit:
	install -D -m 644 debian/fpstat.fpstat-agent.service $(AGENT_UNIT)
	sed -i 's|^ExecStart=/usr|ExecStart=$(PREFIX)|' $(AGENT_UNIT)

uninstall: ## Remove what install put there
	rm -f $(ROOTED)/bin/fpstat $(ROOTED)/include/linux/fpsample.h $(COMPLETION) $(AGENT_UNIT)
	rm -f $(ROOTED)/share/man/man1/fpstat.1 $(ROOTED)/share/man/man4/fpsample.4
	rm -rf $(ROOTED)/share/fpsample
	rm -f $(DESTDIR)$(OVERLAY_DIR)/fpsample.dtbo $(DESTDIR)$(MODULE_DIR)/fpsample.ko
	$(if $(WANTS_MODULE),$(if $(DESTDIR),,depmod $(KVER)))

# dpkg-buildpackage writes beside its source tree, so it gets a copy.
BUILD_PACKAGES := cd build/deb/fpsample && MAKEFLAGS= dpkg-buildpackage --build=binary --no-sign
# fpsample-dkms is only for arm64, but holds nothing compiled: any host can make it.
FOREIGN_DKMS := --host-arch=arm64 --build-profiles=pkg.fpsample.nofpstat --no-check-builddeps

deb: ## Build the fpstat and fpsample-dkms packages in build/deb
	@scripts/packages.sh install build extras deb
	rm -rf build/deb
	mkdir -p build/deb/fpsample
	cp -r Makefile Kbuild README.md debian docs dts module scripts user build/deb/fpsample
	$(BUILD_PACKAGES)
	[ "$$(dpkg --print-architecture)" = arm64 ] || { $(BUILD_PACKAGES) $(FOREIGN_DKMS); }

lint: ## Check format and warnings [F=files]
	@scripts/packages.sh install build lint
	@tests/lab/lint.sh $(F)

clean: ## Remove what was built in the checkout
	rm -rf build
	rm -f fpsample.ko fpsample.mod* *.o .*.o .*.cmd Module.symvers modules.order
	rm -f module/*.o module/.*.cmd

help: ## Show this list
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' Makefile tests/tests.mk | expand -t 12
