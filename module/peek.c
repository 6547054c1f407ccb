// SPDX-License-Identifier: GPL-2.0-only
/*
 * A user copy will not do. Before Armv8.1, as on a Pi 3 or 4, a page that is merely marked as old
 * faults, and that is the state of a daemon's arguments after fork or reclaim. And it would read a
 * device as readily as memory. Nor will fast GUP, whose reference could be the last, and leave us to
 * free the page. So this walks the tables as that does, with interrupts off to keep them from being
 * freed, and reads the kernel's own mapping.
 */
#include "peek.h"

#include <linux/mm.h>
#include <linux/uaccess.h>

static pmd_t *find_pmd(struct mm_struct *mm, unsigned long address)
{
	pgd_t *pgdp = pgd_offset(mm, address), pgd = READ_ONCE(*pgdp);
	p4d_t *p4dp, p4d;
	pud_t *pudp, pud;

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
	return pmd_offset_lockless(pudp, pud, address);
}

/* Which frame an entry maps, and whether for the task. The rest changes as the page is used. */
static pteval_t frame_of(pte_t pte)
{
	return pte_val(pte) & ((PHYS_MASK & PAGE_MASK) | PTE_TYPE_MASK | PTE_USER);
}

bool fpsample_page_find(struct fpsample_page *page, struct mm_struct *mm, unsigned long address)
{
	const pmd_t *pmdp = address < TASK_SIZE_MAX ? find_pmd(mm, address) : NULL;
	unsigned long pfn = 0;
	pmd_t pmd;
	pte_t pte;

	if (!pmdp)
		return false;
	pmd = READ_ONCE(*pmdp);
	if (pmd_bad(pmd)) {
		/* A huge page, or nothing. On arm64 its entry has the form of a small one's. */
		page->entry = (const pte_t *)pmdp;
		pte = pmd_pte(pmd);
		pfn = pte_index(address);
	} else {
		page->entry = pte_offset_kernel(&pmd, address);
		pte = READ_ONCE(*page->entry);
	}
	pfn += pte_pfn(pte);
	/* Reading a device has effects. */
	if (!pte_valid(pte) || !pte_user(pte) || pte_special(pte) || !pfn_is_map_memory(pfn))
		return false;
	page->frame = frame_of(pte);
	page->bytes = pfn_to_kaddr(pfn);
	return true;
}

bool fpsample_page_stayed(const struct fpsample_page *page)
{
	/* Pairs with the flush of the TLB between unmapping a page and giving it to someone else. */
	smp_rmb();
	return frame_of(READ_ONCE(*page->entry)) == page->frame;
}

static bool peek_in_page(char *to, struct mm_struct *mm, unsigned long from, size_t size)
{
	struct fpsample_page page;

	/* Secret memory is left out of the kernel's mapping. */
	return fpsample_page_find(&page, mm, from) &&
	       !copy_from_kernel_nofault(to, page.bytes + offset_in_page(from), size) &&
	       fpsample_page_stayed(&page);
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
