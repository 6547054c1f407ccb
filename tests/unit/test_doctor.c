// SPDX-License-Identifier: GPL-2.0-or-later
/* Machines that no guest can be. tests/guest/test_doctor.py has those that one can. */
#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>

#include "doctor/checks.h"
#include "uapi/fpsample.h"

static const struct facts healthy = {
	.machine = "aarch64",
	.release = "6.12.75+rpt-rpi-2712",
	.program_bits = 64,
	.headers_release = "6.12.75+rpt-rpi-2712",
	.module_loaded = true,
	.abi = FPSAMPLE_ABI,
	.perfmon_capable = true,
	.has_kallsyms = true,
	.addresses_visible = true,
	.timer_resolution_ns = 1,
};

static void expect(const struct facts *facts, const char *name, enum verdict verdict,
		   const char *remedy)
{
	struct finding findings[NR_CHECKS], *finding = findings;

	checks_run(facts, findings);
	while (strcmp(finding->name, name))
		finding++;
	assert_int_equal(finding->verdict, verdict);
	if (remedy)
		assert_non_null(strstr(finding->remedy, remedy));
}

static void a_healthy_pi_passes_every_check(void **state)
{
	struct finding findings[NR_CHECKS];

	checks_run(&healthy, findings);
	for (size_t i = 0; i < NR_CHECKS; i++)
		assert_int_equal(findings[i].verdict, VERDICT_OK);
}

static void a_32_bit_system_is_a_problem_only_without_a_module(void **state)
{
	struct facts facts = healthy;

	facts.program_bits = 32;
	expect(&facts, "userland", VERDICT_WARNING, "64-bit Raspberry Pi OS");
	facts.module_loaded = false;
	expect(&facts, "userland", VERDICT_PROBLEM, "64-bit Raspberry Pi OS");
}

static void other_architectures_get_no_advice_about_the_module(void **state)
{
	struct facts facts = { .machine = "x86_64" };

	expect(&facts, "architecture", VERDICT_PROBLEM, "read the recording here");
	expect(&facts, "module", VERDICT_SKIPPED, NULL);
}

static void another_abi_is_a_problem(void **state)
{
	struct facts facts = healthy;

	facts.abi++;
	expect(&facts, "abi", VERDICT_PROBLEM, "one release");
}

static void a_kernel_without_cgroups_is_a_warning(void **state)
{
	struct facts facts = healthy;

	facts.lacks_cgroups = true;
	expect(&facts, "module", VERDICT_WARNING, "-g parent");
}

static void a_missing_device_node_points_at_the_container(void **state)
{
	struct facts facts = healthy;

	facts.open_errno = ENOENT;
	expect(&facts, "permissions", VERDICT_PROBLEM, "container");
}

static void expect_headers_advice(const char *release, const char *remedy)
{
	struct facts facts = healthy;

	facts.release = release;
	facts.headers_release = NULL;
	expect(&facts, "headers", VERDICT_WARNING, remedy);
	facts.other_headers = "6.18.34+rpt-rpi-v8";
	expect(&facts, "headers", VERDICT_WARNING, remedy);
	facts.headers_release = release;
	expect(&facts, "headers", VERDICT_OK, NULL);
}

static void headers_come_from_the_flavours_package(void **state)
{
	expect_headers_advice("6.12.75+rpt-rpi-v8", "install linux-headers-rpi-v8");
	expect_headers_advice("6.12.75+rpt-rpi-2712", "install linux-headers-rpi-2712");
	expect_headers_advice("6.12.75+rpt-rpi-v8-rt", "install linux-headers-rpi-v8-rt");
	expect_headers_advice("6.1.0-rpi7-rpi-v8", "install linux-headers-rpi-v8");
	expect_headers_advice("6.1.0-50-arm64", "install linux-headers-6.1.0-50-arm64");
}

static void an_rpi_update_kernel_is_sent_back_to_a_packaged_one(void **state)
{
	expect_headers_advice("6.12.40-v8+", "linux-image-rpi-v8 linux-headers-rpi-v8");
	expect_headers_advice("6.12.40-v8-16k+", "linux-image-rpi-2712 linux-headers-rpi-2712");
	expect_headers_advice("6.18.0-rc6-v8-rt+", "linux-image-rpi-v8-rt linux-headers-rpi-v8-rt");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_healthy_pi_passes_every_check),
		cmocka_unit_test(a_32_bit_system_is_a_problem_only_without_a_module),
		cmocka_unit_test(other_architectures_get_no_advice_about_the_module),
		cmocka_unit_test(another_abi_is_a_problem),
		cmocka_unit_test(a_kernel_without_cgroups_is_a_warning),
		cmocka_unit_test(a_missing_device_node_points_at_the_container),
		cmocka_unit_test(headers_come_from_the_flavours_package),
		cmocka_unit_test(an_rpi_update_kernel_is_sent_back_to_a_packaged_one),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
