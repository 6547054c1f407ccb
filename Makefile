# SPDX-License-Identifier: GPL-2.0-or-later
#
# The entry points. The module itself is described by Kbuild.

.DEFAULT_GOAL := help
.DELETE_ON_ERROR:
MAKEFLAGS += --no-builtin-rules --no-print-directory

include user/fpstat.mk
include tests/tests.mk

.PHONY: fpstat clean help

fpstat: $(OUT)/fpstat ## Build build/fpstat for this host, of any architecture

clean: ## Remove what was built in the checkout
	rm -rf build

help: ## Show this list
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' $(filter-out %.d,$(MAKEFILE_LIST)) | expand -t 12
