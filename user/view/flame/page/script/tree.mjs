// SPDX-License-Identifier: GPL-2.0-or-later
/* The stacks, merged from one end. Only what is looked at is built, so that it opens quickly. */
import { AFTER, BEFORE, isMasked, sceneOf, stackOf } from "./data.mjs";
import { shareOf } from "./selection.mjs";

/**
 * @typedef {object} Branch
 * @property {number} frame -1 at the root
 * @property {?Branch} parent
 * @property {number} depth 0 at the root
 * @property {number[]} rows
 * @property {Pair} weights
 * @property {number} masked the part of the later side that had interrupts off
 * @property {?Branch[]} children null until they are needed
 */

/** @typedef {Pick<View, "inverted" | "group">} Direction */

/**
 * The frame at a row's given place in the graph, or -1 past its end. When inverted there is no
 * marker, which would split a function's own time between two places.
 * @param {Profile} profile @param {Direction} direction @param {number} row @param {number} place
 */
function frameAt(profile, { inverted, group }, row, place) {
	const start = profile.stackStart[row];
	const depth = profile.depth[row];
	const index = inverted ? depth - 1 - place : place - Number(group >= 0);

	if (index >= 0 && index < depth) return profile.stacks[start + index];
	if (index === -1 && group >= 0) return sceneOf(profile, row).members[group];
	return index === depth ? sceneOf(profile, row).marker : -1;
}

/**
 * @param {Profile} profile
 * @param {Direction} direction
 * @param {number[]} path
 * @param {number} row
 */
const follows = (profile, direction, path, row) =>
	path.every((frame, place) => frameAt(profile, direction, row, place) === frame);

/**
 * Whether each zoom is into a stack that the profile has.
 * @param {Profile} profile @param {View} view
 */
export function zoomExists(profile, { group, zoom, invertedZoom }) {
	return [zoom, invertedZoom].every(
		(path, inverted) =>
			!path.length ||
			profile.side.some(
				(_, row) =>
					sceneOf(profile, row).isDrawn &&
					follows(profile, { inverted: !!inverted, group }, path, row),
			),
	);
}

/** @param {Direction} direction */
export const zoomKeyOf = ({ inverted }) => (inverted ? "invertedZoom" : "zoom");

/** @param {Branch} branch */
export function pathOf(branch) {
	const path = [];

	for (let step = branch; step.parent; step = step.parent) path.push(step.frame);
	return path.reverse();
}

/** @param {number} frame @param {?Branch} parent @returns {Branch} */
function createBranch(frame, parent) {
	const depth = parent ? parent.depth + 1 : 0;

	return { frame, parent, depth, rows: [], weights: [0, 0], masked: 0, children: null };
}

export class Tree {
	/**
	 * @param {Samples} samples
	 * @param {Direction} direction
	 * @param {number[]} otherZoom of the other direction, which chooses the stacks here too
	 */
	constructor(samples, direction, otherZoom) {
		const { profile } = samples;
		const other = { ...direction, inverted: !direction.inverted };

		this.samples = samples;
		this.direction = direction;
		this.otherZoom = otherZoom;
		this.maskedScenes = profile.scenes.map(scene => isMasked(profile, scene));
		/** @type {(Branch | undefined)[]} by frame, while a branch is split */
		this.newChildren = new Array(profile.frames.length);
		this.root = createBranch(-1, null);
		for (const row of samples.rows)
			if (follows(profile, other, otherZoom, row)) this.add(this.root, row);
	}

	/** @param {Branch} branch @param {number} row */
	add(branch, row) {
		const {
			profile: { side, scene },
			weights,
		} = this.samples;

		branch.rows.push(row);
		branch.weights[side[row]] += weights[row];
		if (this.maskedScenes[scene[row]] && side[row] === AFTER) branch.masked += weights[row];
	}

	/** @param {Branch} branch */
	childrenOf(branch) {
		if (branch.children) return branch.children;
		branch.children = [];
		for (const row of branch.rows) {
			const frame = frameAt(this.samples.profile, this.direction, row, branch.depth);

			if (frame < 0) continue;

			let child = this.newChildren[frame];

			if (!child)
				branch.children.push(
					(child = this.newChildren[frame] = createBranch(frame, branch)),
				);
			this.add(child, row);
		}
		for (const { frame } of branch.children) this.newChildren[frame] = undefined;
		return branch.children;
	}

	/**
	 * From the root on. What the samples lack is there too, and empty.
	 * @param {number[]} path
	 */
	follow(path) {
		const branches = [this.root];

		path.forEach((frame, depth) =>
			branches.push(
				this.childrenOf(branches[depth]).find(child => child.frame === frame) ??
					createBranch(frame, branches[depth]),
			),
		);
		return branches;
	}

	/**
	 * In a difference, both shares count, so that what vanished stays in sight.
	 * @param {Branch} branch
	 */
	sizeOf({ weights }) {
		return shareOf(this.samples, weights, BEFORE) + shareOf(this.samples, weights, AFTER);
	}

	/**
	 * The rows whose innermost function it is, whatever marker follows.
	 * @param {Branch} branch
	 */
	ownRows({ rows, depth }) {
		const own = depth - Number(this.direction.group >= 0);

		return this.direction.inverted
			? []
			: rows.filter(row => this.samples.profile.depth[row] === own);
	}
}

/**
 * The way to a function in the heaviest stack that holds it, or null.
 * @param {Samples} samples @param {Direction} direction @param {number} frame
 */
export function findHeaviest({ profile, rows, weights }, direction, frame) {
	const path = [];
	let best = -1;

	for (const row of rows)
		if ((best < 0 || weights[row] > weights[best]) && stackOf(profile, row).includes(frame))
			best = row;
	while (best >= 0 && path.at(-1) !== frame)
		path.push(frameAt(profile, direction, best, path.length));
	return best < 0 ? null : path;
}
