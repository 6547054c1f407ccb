// SPDX-License-Identifier: GPL-2.0-or-later
/* A function of each kind that fpstat must name. It needs no C library, and is never run. */
int imported(int n);
int mangled_import(int n) __asm__("_ZN5space6importEi");
int mangled(int n) __asm__("_ZN5space3Box4openEi");

static __attribute__((noinline)) int hidden(int n)
{
	return imported(n) * 3;
}

static int (*resolve(void))(int)
{
	return hidden;
}

static int picked(int n) __attribute__((ifunc("resolve")));

int mangled(int n)
{
	return mangled_import(n) + picked(n);
}

/* As in a C library: a name of its own, a public one, and one that is kept for old programs. */
int __release(int n)
{
	return hidden(n) + 1;
}

int release(int n) __attribute__((weak, alias("__release")));
int older(int n) __attribute__((alias("__release")));
__asm__(".symver older, crelease@V1, remove");

int newer(int n)
{
	return hidden(n) + 2;
}

__asm__(".symver newer, versioned@@V2, remove");
