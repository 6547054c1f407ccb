/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Lets the unwinders, the ring and the rules on code compile in the kernel and on any host. */
#ifndef FPSAMPLE_PORTABLE_H
#define FPSAMPLE_PORTABLE_H

#ifdef __KERNEL__

#include <asm/barrier.h>
#include <asm/byteorder.h>
#include <linux/compiler.h>
#include <linux/string.h>
#include <linux/types.h>
#include <linux/uaccess.h>

/* A page can leave the kernel's mapping: as secret memory, or once it is freed. */
#define fpsample_load(to, from, failure) __get_kernel_nofault(to, from, __u64, failure)

#else

#include <endian.h>
#include <linux/types.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define fpsample_load(to, from, failure) ((void)&&failure, memcpy(to, from, sizeof(__u64)))
#define le32_to_cpu(value) le32toh(value)
#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)
/* The kernel's acquire, */
#define smp_load_acquire(pointer) __atomic_load_n(pointer, __ATOMIC_ACQUIRE)
/* and its release. */
#define smp_store_release(pointer, value) __atomic_store_n(pointer, value, __ATOMIC_RELEASE)

#endif

#include "uapi/fpsample.h"

#endif
