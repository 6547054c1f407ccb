// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Whether a change is more than the luck of sampling. It is the test of profile/noise.c and
 * comparison.c, which explain it; the page needs its own, since its filters change the counts.
 */
import { AFTER, BEFORE } from "./data.mjs";

/** @typedef {{weight: number, squares: number}} Tally */

/* As a continued fraction, which is exact enough from 1 up. No lesser value is significant. */
/** @param {number} x */
function erfc(x) {
	let fraction = x;

	for (let term = 100; term; term--) fraction = x + term / 2 / fraction;
	return x < 1 ? 1 : Math.exp(-x * x) / Math.sqrt(Math.PI) / fraction;
}

/** @param {number} expected @param {number} excess */
function surprise(expected, excess) {
	const observed = expected + excess;

	return observed > 0 && expected > 0 ? observed * Math.log(observed / expected) : 0;
}

/**
 * Both runs' samples, in usual ones.
 * @param {Side[]} sides @param {Sum} sum @returns {Tally}
 */
function pool(sides, { weights, squares }) {
	const tally = { weight: 0, squares: 0 };

	sides.forEach(({ sampleWeight, squaresScale }, side) => {
		tally.weight += weights[side] / sampleWeight;
		tally.squares += (squares[side] * squaresScale) / sampleWeight ** 2;
	});
	return tally;
}

/** @param {Samples} samples @param {Comparison} comparison @param {Sum} sum */
function noiseChance(samples, { sides, isAbsolute }, sum) {
	const inside = pool(sides, sum);
	const all = isAbsolute
		? inside
		: pool(sides, { weights: samples.totals, squares: samples.totalSquares });
	const outside = { weight: all.weight - inside.weight, squares: all.squares - inside.squares };
	const exposures = sides.map((each, side) => samples.wholes[side] / each.sampleWeight);
	const part = exposures[BEFORE] / (exposures[BEFORE] + exposures[AFTER]);
	const share = outside.weight ? inside.weight / all.weight : 0;
	/** @param {Tally} tally */
	const usual = tally => tally.weight && tally.squares / tally.weight;
	const factor = (1 - share) * usual(inside) + share * usual(outside);
	let excess = sum.weights[BEFORE] / sides[BEFORE].sampleWeight - part * inside.weight;

	if (!factor || Math.abs(excess) <= factor / 2) return 1;
	excess -= (Math.sign(excess) * factor) / 2;
	return erfc(
		Math.sqrt(
			Math.max(
				0,
				surprise(part * inside.weight, excess) +
					surprise((1 - part) * inside.weight, -excess) +
					surprise(part * outside.weight, -excess) +
					surprise((1 - part) * outside.weight, excess),
			) / factor,
		),
	);
}

/**
 * Each change that could be looked at gets an equal part of the risk.
 * @param {Samples} samples
 * @param {Rank[]} ranks all functions, or all members of a group
 * @returns {(sum: Sum) => boolean}
 */
export function createJudge(samples, ranks) {
	const {
		frames,
		about: { comparison },
	} = samples.profile;
	let tests = 0;

	if (!comparison?.canJudge || !samples.totals.every(Boolean)) return () => false;
	for (const { frame } of ranks)
		if (!frames[frame].isUnjudged) tests += frames[frame].group ? 1 : 2;
	return sum => noiseChance(samples, comparison, sum) * tests < comparison.risk;
}
