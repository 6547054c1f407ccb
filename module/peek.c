// SPDX-License-Identifier: GPL-2.0-only
/*
 * A user copy will not do. Before Armv8.1, as on a Pi 3 or 4, a page that is merely marked as old
 * faults, and that is the state of a daemon's arguments after fork or reclaim. Nor will fast GUP,
 * whose reference could be the last, and leave us to free the page. So this walks the tables as that
 * does, with interrupts off to keep them from being freed, and reads the kernel's own mapping.
 */
#include "peek.h"

#include <linux/mm.h>
#include <linux/uaccess.h>

static pte_t *find_pte(struct mm_struct *mm, unsigned long address)
{
	pgd_t *pgdp = pgd_offset(mm, address), pgd = READ_ONCE(*pgdp);
	p4d_t *p4dp, p4d;
	pud_t *pudp, pud;
	pmd_t pmd;

	if (pgd_none(pgd) || pgd_bad(pgd))
		return NULL;
	p4dp = p4d_offset_lockless(pgdp, pgd, address);
	p4d = READ_ONCE(*p4dp);
	if (p4d_none(p4d) || p4d_bad(p4d))
		return NULL;
	pudp = pud_offset_lockless(p4dp, p4d, address);
	pud = READ_ONCE(*pudp);
	if (pud_none(pud) || pud_bad(pud))
		return NULL;
	pmd = READ_ONCE(*pmd_offset_lockless(pudp, pud, address));
	return pmd_bad(pmd) ? NULL : pte_offset_kernel(&pmd, address);
}

/* 0 unless the task may read the page, and it is ordinary memory: reading a device has effects. */
static unsigned long readable_pfn(const pte_t *ptep)
{
	pte_t pte = READ_ONCE(*ptep);

	if (!pte_valid(pte) || !pte_user(pte) || pte_special(pte))
		return 0;
	return pfn_is_map_memory(pte_pfn(pte)) ? pte_pfn(pte) : 0;
}

static bool peek_in_page(char *to, struct mm_struct *mm, unsigned long from, size_t size)
{
	const pte_t *ptep = from < TASK_SIZE_MAX ? find_pte(mm, from) : NULL;
	unsigned long pfn = ptep ? readable_pfn(ptep) : 0;

	/* Secret memory is left out of the kernel's mapping. */
	if (!pfn || copy_from_kernel_nofault(to, pfn_to_kaddr(pfn) + offset_in_page(from), size))
		return false;
	/* Pairs with the flush of the TLB between unmapping a page and giving it to someone else. */
	smp_rmb();
	return readable_pfn(ptep) == pfn;
}

size_t fpsample_peek(char *to, struct mm_struct *mm, unsigned long from, size_t size)
{
	size_t done = 0;

	while (done < size) {
		size_t part = min_t(size_t, size - done, PAGE_SIZE - offset_in_page(from + done));

		if (!peek_in_page(to + done, mm, from + done, part)) {
			/* It may have been another's by then, and the reader sees all of a ring. */
			memset(to + done, 0, part);
			break;
		}
		done += part;
	}
	return done;
}
