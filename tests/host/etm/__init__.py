# SPDX-License-Identifier: GPL-2.0-or-later
"""Makes CoreSight traces of known runs, without the hardware."""
