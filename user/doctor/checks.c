// SPDX-License-Identifier: GPL-2.0-or-later
#include "doctor/checks.h"

#include <errno.h>

#include "base/memory.h"
#include "base/text.h"
#include "uapi/fpsample.h"

#define GET_64_BIT_OS "Install the 64-bit Raspberry Pi OS."
#define GET_ROOT "Run fpstat with sudo, or see 'Access without root' in fpsample(4)."

static __printf(1, 2) const char *phrase(const char *format, ...)
{
	char *text __free = NULL;
	va_list args;

	va_start(args, format);
	text = xvasprintf(format, args);
	va_end(args);
	return text_intern(text);
}

static struct finding finding(enum verdict verdict, const char *detail, const char *remedy)
{
	return (struct finding){ .verdict = verdict, .detail = detail, .remedy = remedy };
}

static struct finding ok(const char *detail)
{
	return finding(VERDICT_OK, detail, NULL);
}

static struct finding problem(const char *detail, const char *remedy)
{
	return finding(VERDICT_PROBLEM, detail, remedy);
}

static struct finding skipped(const char *reason)
{
	return finding(VERDICT_SKIPPED, reason, NULL);
}

/* What only stops a build does not matter while there is a module. */
static struct finding cannot_build(const struct facts *facts, const char *detail,
				   const char *remedy)
{
	bool have_module = facts->module_loaded || facts->module_installed;

	return finding(have_module ? VERDICT_WARNING : VERDICT_PROBLEM, detail, remedy);
}

static struct finding check_architecture(const struct facts *facts)
{
	if (!strcmp(facts->machine, "aarch64"))
		return ok(phrase("arm64, Linux %s", facts->release));
	if (text_starts_with(facts->machine, "arm"))
		return problem(
			phrase("%s is 32-bit Arm, with no frame chain to walk", facts->machine),
			GET_64_BIT_OS);
	return problem(phrase("%s, but the module needs arm64", facts->machine),
		       "Record on an arm64 machine. fpstat can read the recording here.");
}

static struct finding check_userland(const struct facts *facts)
{
	if (facts->program_bits == 64)
		return ok("64-bit");
	return cannot_build(facts, "a 32-bit system cannot build modules for its 64-bit kernel",
			    GET_64_BIT_OS);
}

/* For a kernel from rpi-update, such as 6.12.40-v8+, the packaged flavour like it; else NULL. */
static const char *flavour_to_go_back_to(const char *release)
{
	const char *suffix = strstr(release, "-v8") ?: "";

	if (!strcmp(suffix, "-v8+"))
		return "rpi-v8";
	if (!strcmp(suffix, "-v8-16k+"))
		return "rpi-2712";
	if (!strcmp(suffix, "-v8-rt+"))
		return "rpi-v8-rt";
	return NULL;
}

/* scripts/native.sh gives the same advice. */
static const char *how_to_get_headers(const char *release)
{
	const char *packaged = flavour_to_go_back_to(release);
	const char *flavour = strstr(release, "-rpi-");

	if (packaged)
		return phrase(
			"Build with KDIR= naming this kernel's build tree, or go back to the packaged kernel and reboot: sudo apt-get install --reinstall raspi-firmware linux-image-%s linux-headers-%s",
			packaged, packaged);
	/* The flavour's package follows upgrades, and the release's is left behind. */
	return phrase("sudo apt-get install linux-headers-%s", flavour ? flavour + 1 : release);
}

static struct finding check_headers(const struct facts *facts)
{
	const char *remedy = how_to_get_headers(facts->release);

	if (facts->headers_release && !strcmp(facts->headers_release, facts->release))
		return ok("match the running kernel");
	if (facts->headers_release)
		return cannot_build(
			facts, phrase("are for %s, not %s", facts->headers_release, facts->release),
			remedy);
	if (flavour_to_go_back_to(facts->release))
		return cannot_build(
			facts,
			phrase("no package has those of %s, an rpi-update kernel", facts->release),
			remedy);
	if (facts->other_headers)
		return cannot_build(facts,
				    phrase("are installed for %s, but not for %s",
					   facts->other_headers, facts->release),
				    phrase("If the kernel was upgraded, reboot. Else: %s", remedy));
	return cannot_build(facts, "not installed", remedy);
}

static struct finding check_module(const struct facts *facts)
{
	if (facts->module_lacks)
		return finding(
			VERDICT_WARNING,
			phrase("loaded, but older than fpstat: it lacks %s", facts->module_lacks),
			"Run 'sudo rmmod fpsample', and load the new one.");
	if (facts->lacks_cgroups)
		return finding(VERDICT_WARNING,
			       "loaded, in a kernel that was built without cgroups",
			       "In place of -g cgroup, use -g pid or -g parent.");
	if (facts->module_loaded)
		return ok(phrase("loaded, version %s", facts->module_version ?: "unknown"));
	if (facts->module_installed)
		return ok("installed; fpstat loads it when run as root");
	return problem("neither loaded nor installed for this kernel",
		       "Install fpsample-dkms, or in the source: make && sudo insmod fpsample.ko");
}

static struct finding check_abi(const struct facts *facts)
{
	if (facts->open_errno)
		return skipped("the device could not be asked");
	if (facts->abi == FPSAMPLE_ABI)
		return ok(phrase("%u", facts->abi));
	return problem(phrase("the module speaks %u, and fpstat %u", facts->abi, FPSAMPLE_ABI),
		       "Install both from one release, then: sudo rmmod fpsample");
}

static bool is_locked_down(const struct facts *facts, const char *level)
{
	return facts->lockdown && !strcmp(facts->lockdown, level);
}

static struct finding check_permissions(const struct facts *facts)
{
	if (!facts->open_errno)
		return ok("/dev/fpsample opens");
	if (!facts->perfmon_capable)
		return problem("sampling needs CAP_PERFMON", GET_ROOT);
	if (!facts->module_loaded)
		return ok("CAP_PERFMON is held");
	if (is_locked_down(facts, "confidentiality"))
		return skipped("the kernel is locked down");
	if (facts->open_errno == EACCES || facts->open_errno == EPERM)
		return problem("this user may not open /dev/fpsample", GET_ROOT);
	return problem(phrase("/dev/fpsample: %s", strerror(facts->open_errno)),
		       facts->open_errno == ENOENT ? "In a container, pass the device through." :
						     "End other programs that read it.");
}

static struct finding check_addresses(const struct facts *facts)
{
	if (!facts->has_kallsyms)
		return problem("/proc/kallsyms cannot be read",
			       "Mount /proc, on a kernel with CONFIG_KALLSYMS.");
	if (facts->addresses_visible)
		return ok(phrase("%d, and /proc/kallsyms shows addresses", facts->kptr_restrict));
	if (facts->kptr_restrict >= 2)
		return problem("2 hides kernel addresses, even from root",
			       "sudo sysctl kernel.kptr_restrict=1");
	return problem("kernel addresses are hidden without CAP_SYSLOG", GET_ROOT);
}

static struct finding check_lockdown(const struct facts *facts)
{
	if (is_locked_down(facts, "confidentiality"))
		return problem("confidentiality forbids sampling the kernel",
			       "Boot without lockdown=confidentiality.");
	if (is_locked_down(facts, "integrity") && !facts->module_loaded)
		return finding(VERDICT_WARNING, "integrity lets only signed modules load",
			       "Sign the module with an enrolled key, or boot without lockdown.");
	return ok(facts->lockdown ?: "none");
}

static struct finding check_timers(const struct facts *facts)
{
	if (facts->timer_resolution_ns <= NSEC_PER_USEC)
		return ok("high resolution");
	return problem(phrase("low resolution: they fire only with the %" PRIu64 " Hz tick",
			      NSEC_PER_SEC / facts->timer_resolution_ns),
		       "Boot without highres=off, on a kernel with CONFIG_HIGH_RES_TIMERS.");
}

static const struct {
	const char *name;
	struct finding (*run)(const struct facts *facts);
} checks[] = {
	{ "architecture", check_architecture },
	{ "userland", check_userland },
	{ "headers", check_headers },
	{ "module", check_module },
	{ "abi", check_abi },
	{ "permissions", check_permissions },
	{ "kptr_restrict", check_addresses },
	{ "lockdown", check_lockdown },
	{ "timers", check_timers },
};

_Static_assert(ARRAY_SIZE(checks) == NR_CHECKS, "NR_CHECKS counts the table");

void checks_run(const struct facts *facts, struct finding findings[NR_CHECKS])
{
	for (size_t i = 0; i < NR_CHECKS; i++) {
		bool supported = !i || findings[0].verdict == VERDICT_OK;

		findings[i] = supported ? checks[i].run(facts) : skipped("needs an arm64 kernel");
		findings[i].name = checks[i].name;
	}
}
