# SPDX-License-Identifier: GPL-2.0-or-later
"""What tests and benchmarks share. docs/testing.md is the guide."""
