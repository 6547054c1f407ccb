/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The kernel's short names, so that both halves of the project read alike. */
#ifndef FPSTAT_BASE_TYPES_H
#define FPSTAT_BASE_TYPES_H

#include <inttypes.h>
#include <stdbool.h>
#include <stddef.h>

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;
typedef int8_t s8;
typedef int32_t s32;
typedef int64_t s64;

#define NSEC_PER_USEC UINT64_C(1000)
#define NSEC_PER_MSEC UINT64_C(1000000)
#define NSEC_PER_SEC UINT64_C(1000000000)

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define container_of(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))

#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)

#define __printf(format_at, first_at) __attribute__((format(printf, format_at, first_at)))
#define __noinline __attribute__((noinline))

#define min(a, b)                   \
	({                          \
		__auto_type a_ = a; \
		__auto_type b_ = b; \
		a_ < b_ ? a_ : b_;  \
	})
#define max(a, b)                   \
	({                          \
		__auto_type a_ = a; \
		__auto_type b_ = b; \
		a_ > b_ ? a_ : b_;  \
	})

/* For qsort(): negative, zero or positive, without overflow. */
#define compare(a, b) (((a) > (b)) - ((a) < (b)))

#endif
