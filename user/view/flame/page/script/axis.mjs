// SPDX-License-Identifier: GPL-2.0-or-later
/* The round times under the strip. */
import { html } from "./dom.mjs";

const CLOCK_STEPS_S = [10, 20, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200];
const TICK_SPACING = 84;

/**
 * In slots: the first round step that leaves room for a label.
 * @param {Times} strip @param {number} width
 */
function tickStep({ slotNs, edges }, width) {
	const steps = [
		...Array.from({ length: 10 }, (_, power) =>
			[1, 2, 5].map(digit => digit * 10 ** power),
		).flat(),
		...CLOCK_STEPS_S.map(seconds => seconds * 1e9),
		...Array.from({ length: 20 }, (_, power) => 86400e9 * 2 ** power),
	].map(ns => ns / slotNs);

	return (
		steps.find(
			step => Number.isInteger(step) && (step * width) / (edges.length - 1) >= TICK_SPACING,
		) ?? 1
	);
}

/**
 * A time of day, without the seconds that all share; at midnight, the date.
 * @param {string} edge @param {number} stepNs
 */
function shortenDate(edge, stepNs) {
	const [date, time] = edge.split(" ");

	if (/^[0:.]+$/.test(time) || stepNs >= 86400e9) return date;
	return time.slice(0, stepNs >= 60e9 ? 5 : stepNs >= 1e9 ? 8 : 12);
}

/** @param {Times} strip @param {number} width in pixels */
export function createTicks(strip, width) {
	const { edges, firstSlot, slotNs, isDated } = strip;
	const step = tickStep(strip, width);
	const ticks = [];

	for (let slot = (step - (firstSlot % step)) % step; slot < edges.length - 1; slot += step)
		ticks.push(
			html(
				"span",
				{ style: `left: ${(100 * slot) / (edges.length - 1)}%` },
				isDated ? shortenDate(edges[slot], step * slotNs) : edges[slot],
			),
		);
	return ticks;
}
