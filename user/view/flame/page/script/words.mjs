// SPDX-License-Identifier: GPL-2.0-or-later
/* Numbers and sentences, spelled as fpstat's other views spell them. */
import { AFTER, BEFORE, SHADE, fullNameOf, sceneOf } from "./data.mjs";
import { describeFrame, matchingRows } from "./search.mjs";
import { changeOf, filteredCpu, lostIn, shareOf, weigh } from "./selection.mjs";

/**
 * Like printf(), which rounds an exact half to even.
 * @param {number} value @param {number} decimals
 */
export function fixed(value, decimals = 2) {
	const isHalf = (Math.abs(value) * 2 ** (decimals + 1)) % 2 === 1;
	const scale = 10 ** decimals;

	return (isHalf ? (2 * Math.round((value * scale) / 2)) / scale : value).toFixed(decimals);
}

/** @param {number} ns */
export function formatDuration(ns) {
	let unit = 0;

	for (; ns >= 999.5 && unit < 3; unit++) ns /= 1000;
	return (
		fixed(ns, unit && Number(ns < 99.95) + Number(ns < 9.995)) + ["ns", "us", "ms", "s"][unit]
	);
}

/** @param {number} count @param {string} plural */
export const formatCount = (count, plural) =>
	`${count} ${count === 1 ? plural.slice(0, -1) : plural}`;

/** @param {About} about @param {number} side */
const unitOf = (about, side) => about.comparison?.sides[side].unit ?? about.unit;

/**
 * For a column.
 * @param {About} about @param {number} weight
 */
export const formatBare = (about, weight, side = AFTER) =>
	unitOf(about, side) === "time" ? formatDuration(weight) : `${weight}`;

/**
 * For a sentence.
 * @param {About} about @param {number} weight
 */
export const formatWeight = (about, weight, side = AFTER) =>
	unitOf(about, side) === "time"
		? formatDuration(weight)
		: formatCount(weight, unitOf(about, side));

/** @param {Samples} samples @param {Pair} weights */
export const formatShare = (samples, weights, side = AFTER) =>
	`${fixed(shareOf(samples, weights, side))}%`;

/** @param {number} points */
export const formatPoints = points => `${points < 0 ? "" : "+"}${fixed(points)}`;

/**
 * "40 samples, 4.00%", or both sides and the change.
 * @param {Samples} samples @param {Pair} weights
 */
export function describeAmount(samples, weights) {
	const { about } = samples.profile;
	/** @param {number} side */
	const amount = side =>
		`${formatWeight(about, weights[side], side)}, ${formatShare(samples, weights, side)}`;

	if (!about.comparison) return amount(AFTER);

	const points = formatPoints(changeOf(samples, weights));

	return `before ${amount(BEFORE)} → after ${amount(AFTER)} (${points} points)`;
}

/** @param {Tree} tree @param {Branch} branch */
export function nameBranch({ samples, otherZoom }, branch) {
	const { frames } = samples.profile;

	if (branch.parent) return frames[branch.frame].name;
	return otherZoom.length
		? `all in the zoom on ${frames[otherZoom[otherZoom.length - 1]].name}`
		: "all";
}

/**
 * How much of it had interrupts off, or was each kind of wait.
 * @param {Samples} samples @param {Branch} branch
 */
function describeMarkers(samples, branch) {
	const { profile, weights } = samples;
	/** @type {Map<number, number>} */
	const sums = new Map();

	for (const row of branch.rows) {
		const { marker } = sceneOf(profile, row);

		if (marker >= 0 && marker !== branch.frame)
			sums.set(marker, (sums.get(marker) ?? 0) + weights[row]);
	}
	return [...sums].map(([marker, weight]) => {
		const { name, shade } = profile.frames[marker];
		const state = shade === SHADE.MASKED ? "interrupts off" : name.slice(1, -1);

		return `${state} ${describeAmount(samples, [0, weight])}`;
	});
}

/** @param {Tree} tree @param {Branch} branch */
export function describeBranch(tree, branch) {
	const { samples } = tree;
	const own = tree.ownRows(branch);
	const name = branch.parent
		? describeFrame(samples.profile.frames[branch.frame])
		: nameBranch(tree, branch);

	return [
		`${name}: ${describeAmount(samples, branch.weights)}`,
		...(own.length ? [`self ${describeAmount(samples, weigh(samples, own))}`] : []),
		...(samples.profile.about.comparison ? [] : describeMarkers(samples, branch)),
	].join("; ");
}

/**
 * "" for none.
 * @param {About} about @param {Lost} lost
 */
export function describeLost(about, { ticks, records }) {
	if (about.unit === "instructions")
		return records ? `${formatCount(records, "gaps")} in the trace` : "";

	const counts = [
		ticks && formatCount(ticks, "ticks"),
		records && formatCount(records, about.isOfWaits ? "records" : "other records"),
	];

	return ticks || records ? `lost ${counts.filter(Boolean).join(" and ")}` : "";
}

/** @param {Times} strip @param {number[]} range */
export function describeRange({ edges, isDated }, [first, last]) {
	const from = edges[first];
	const to = edges[last + 1];

	return `${from} to ${isDated && to.startsWith(from.slice(0, 11)) ? to.slice(11) : to}`;
}

/**
 * The range and each filter, in words.
 * @param {Profile} profile @param {View} view
 */
export function describeLimits({ about, frames }, { range, filters }) {
	return [
		...(range ? [describeRange(about.strip, range)] : []),
		...filters.flatMap((member, group) =>
			member < 0 ? [] : [`${about.groups[group].title} ${fullNameOf(frames[member])}`],
		),
	];
}

/**
 * What shares are of.
 * @param {Samples} samples @param {View} view
 */
export function describeWhole(samples, view) {
	const { profile, totals } = samples;
	const { about } = profile;
	const idle = totals[AFTER] - weigh(samples, samples.rows)[AFTER];
	const lost = describeLost(
		about,
		lostIn(profile, view.range, filteredCpu(profile, view.filters)),
	);
	const [before, after] = totals.map((total, side) => formatWeight(about, total, side));

	if (about.comparison?.isAbsolute)
		return `100% is the first run, ${before}; the second has ${after}`;
	if (about.comparison) return `100% is ${before} before, and ${after} after`;
	return (
		`100% is ${after}` +
		(idle ? `, of which ${formatShare(samples, [0, idle])} are idle and not drawn` : "") +
		(lost && `; ${lost}`)
	);
}

/**
 * Its share of everything, and of the zoom if there is one.
 * @param {Layout} layout @param {?Found} found
 */
export function describeFound({ tree, zoomed: { branch } }, found) {
	if (!found?.frames) return found?.note ?? "";

	const { samples } = tree;
	const matches = found.frames;
	/** @type {(rows: Iterable<number>, wholes: Pair) => string} */
	const describeMatches = (rows, wholes) => {
		const matching = matchingRows(samples.profile, rows, tree.direction.group, matches);

		return describeAmount({ ...samples, wholes }, weigh(samples, matching));
	};
	const ofAll = `Matched${found.note}: ${describeMatches(samples.rows, samples.wholes)} of all`;

	if (!branch.parent && !tree.otherZoom.length) return ofAll;
	return `${ofAll}; ${describeMatches(branch.rows, branch.weights)} of the zoom`;
}
