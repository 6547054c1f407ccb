/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef FPSAMPLE_VERSION_H
#define FPSAMPLE_VERSION_H

#define FPSAMPLE_VERSION "1.0.0"

#endif
