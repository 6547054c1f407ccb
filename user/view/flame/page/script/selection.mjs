// SPDX-License-Identifier: GPL-2.0-or-later
/* The samples that the range and the filters leave: the same as fpstat's own filters would. */
import { AFTER, BEFORE, fullNameOf, sceneOf } from "./data.mjs";

/**
 * @typedef {object} Samples
 * @property {Profile} profile
 * @property {Int32Array} rows those that are drawn, and have weight
 * @property {Float64Array} weights by row
 * @property {Float64Array} squares by row
 * @property {Pair} totals with what is not drawn
 * @property {Pair} totalSquares
 * @property {Pair} wholes what counts as 100%
 */

/** @param {Profile} profile @param {Scene} scene @param {number} group @param {number} wanted */
function answersTo({ about, frames }, scene, group, wanted) {
	const { name, nests } = about.groups[group];
	const below = `${fullNameOf(frames[wanted])}/`;

	return [scene.members[group], ...scene.aliases].some(
		member =>
			member === wanted ||
			(nests &&
				frames[member].group === name &&
				fullNameOf(frames[member]).startsWith(below)),
	);
}

/**
 * Whether each scene passes.
 * @param {Profile} profile @param {number[]} filters
 */
export function passScenes(profile, filters) {
	return profile.scenes.map(scene =>
		filters.every((wanted, group) => wanted < 0 || answersTo(profile, scene, group, wanted)),
	);
}

/** @param {?number[]} range @param {number} slot */
const rangeHolds = (range, slot) => !range || (slot >= range[0] && slot <= range[1]);

/**
 * @param {Profile} profile
 * @param {?number[]} range
 * @param {number[]} filters
 * @returns {Samples}
 */
export function select(profile, range, filters) {
	const {
		side,
		cellStart,
		slot,
		about: { comparison },
	} = profile;
	const weights = new Float64Array(side.length);
	const squares = new Float64Array(side.length);
	const passes = passScenes(profile, filters);
	const rows = [];
	/** @type {Pair[]} */
	const [totals, totalSquares] = [
		[0, 0],
		[0, 0],
	];

	for (let row = 0; row < side.length; row++) {
		if (!passes[profile.scene[row]]) continue;
		for (let cell = cellStart[row]; cell < cellStart[row + 1]; cell++) {
			if (rangeHolds(range, slot[cell])) {
				weights[row] += profile.weight[cell];
				if (comparison) squares[row] += profile.squares[cell];
			}
		}
		totals[side[row]] += weights[row];
		totalSquares[side[row]] += squares[row];
		if (weights[row] && sceneOf(profile, row).isDrawn) rows.push(row);
	}

	const wholes = /** @type {Pair} */ (
		comparison?.isAbsolute
			? comparison.sides.map(each => each.wholeInFirst * totals[BEFORE])
			: totals
	);

	return { profile, rows: Int32Array.from(rows), weights, squares, totals, totalSquares, wholes };
}

/** @param {Samples} samples @param {Iterable<number>} rows @returns {Pair} */
export function weigh({ profile, weights }, rows) {
	/** @type {Pair} */
	const sum = [0, 0];

	for (const row of rows) sum[profile.side[row]] += weights[row];
	return sum;
}

/**
 * In percent.
 * @param {Samples} samples @param {Pair} weights @param {number} side
 */
export const shareOf = ({ wholes }, weights, side) =>
	wholes[side] && (100 * weights[side]) / wholes[side];

/**
 * In points.
 * @param {Samples} samples @param {Pair} weights
 */
export const changeOf = (samples, weights) =>
	shareOf(samples, weights, AFTER) - shareOf(samples, weights, BEFORE);

/**
 * The index of the group of CPUs, or -1.
 * @param {Profile} profile
 */
export const cpuGroupOf = profile => profile.about.groups.findIndex(group => group.name === "cpu");

/**
 * The CPU that the filters keep, or -1 for all.
 * @param {Profile} profile @param {number[]} filters
 */
export function filteredCpu(profile, filters) {
	const group = cpuGroupOf(profile);

	return group < 0
		? -1
		: (profile.scenes.find(scene => scene.members[group] === filters[group])?.cpu ?? -1);
}

/**
 * Nobody knows whose a lost sample was, so only the time and the CPU narrow it.
 * @param {Profile} profile
 * @param {?number[]} range
 * @param {number} wantedCpu or -1
 * @param {boolean} withUnplaced what was lost of no particular CPU or time counts too
 * @returns {Lost}
 */
export function lostIn(profile, range, wantedCpu, withUnplaced = true) {
	const lost = { ticks: 0, records: 0 };

	for (const { cpu, slot, ticks, records } of profile.about.losses) {
		if (
			slot === undefined
				? withUnplaced
				: rangeHolds(range, slot) && (wantedCpu < 0 || cpu === wantedCpu)
		) {
			lost.ticks += ticks;
			lost.records += records;
		}
	}
	return lost;
}
