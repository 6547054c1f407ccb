/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What sysfs tells about the running kernel's code. */
#ifndef FPSTAT_SYMBOLS_RUNNING_H
#define FPSTAT_SYMBOLS_RUNNING_H

/* Of KERNEL_IMAGE or a loaded module, in hexadecimal and interned; "" if it has none. */
const char *running_build_id(const char *image_name);

#endif
