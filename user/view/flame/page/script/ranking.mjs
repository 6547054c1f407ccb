// SPDX-License-Identifier: GPL-2.0-or-later
/* Weight by function, by member of a group, and by caller or callee, as "fpstat report" counts. */
import { sceneOf, stackOf } from "./data.mjs";

/**
 * @typedef {{weights: Pair, squares: Pair}} Sum
 * @typedef {{frame: number, self: Sum, total: Sum, lastRow: number}} Rank
 */

/** @returns {Sum} */
const emptySum = () => ({ weights: [0, 0], squares: [0, 0] });

/** @param {number} frame @returns {Rank} */
export const emptyRank = frame => ({ frame, self: emptySum(), total: emptySum(), lastRow: -1 });

/** @param {Sum} sum @param {Samples} samples @param {number} row */
function addRow(sum, { profile, weights, squares }, row) {
	sum.weights[profile.side[row]] += weights[row];
	sum.squares[profile.side[row]] += squares[row];
}

/**
 * Recursion counts once.
 * @param {Samples} samples @returns {Rank[]}
 */
export function rankFunctions(samples) {
	const { frames, stacks, stackStart, depth } = samples.profile;
	/** @type {Rank[]} */
	const ranks = new Array(frames.length);

	for (const row of samples.rows) {
		const innermost = stackStart[row] + depth[row] - 1;

		for (let i = stackStart[row]; i <= innermost; i++) {
			if (i < innermost && frames[stacks[i]].isBoundary) continue;

			const rank = ranks[stacks[i]] ?? (ranks[stacks[i]] = emptyRank(stacks[i]));

			if (rank.lastRow !== row) addRow(rank.total, samples, row);
			rank.lastRow = row;
		}
		addRow(ranks[stacks[innermost]].self, samples, row);
	}
	return ranks.filter(Boolean);
}

/**
 * @param {Samples} samples
 * @param {(row: number) => number | undefined} frameOf
 * @returns {Rank[]} heaviest first, with self and total the same
 */
function rankBy(samples, frameOf) {
	/** @type {Map<number, Rank>} */
	const ranks = new Map();
	/** @param {Rank} rank */
	const size = ({ total: { weights } }) => weights[0] + weights[1];

	for (const row of samples.rows) {
		const frame = frameOf(row);

		if (frame === undefined) continue;

		const rank = ranks.get(frame) ?? emptyRank(frame);

		ranks.set(frame, rank);
		addRow(rank.self, samples, row);
		addRow(rank.total, samples, row);
	}
	return [...ranks.values()].sort((a, b) => size(b) - size(a));
}

/** @param {Samples} samples @param {number} group */
export const rankMembers = (samples, group) =>
	rankBy(samples, row => sceneOf(samples.profile, row).members[group]);

/**
 * Of its innermost call.
 * @param {Samples} samples @param {number} frame
 */
export const rankCallers = (samples, frame) =>
	rankBy(samples, row => {
		const stack = stackOf(samples.profile, row);
		const at = stack.lastIndexOf(frame);

		return at > 0 ? stack[at - 1] : undefined;
	});

/**
 * Of its outermost call.
 * @param {Samples} samples @param {number} frame
 */
export const rankCallees = (samples, frame) =>
	rankBy(samples, row => {
		const stack = stackOf(samples.profile, row);
		const at = stack.indexOf(frame);

		return at < 0 ? undefined : stack[at + 1];
	});
