// SPDX-License-Identifier: GPL-2.0-or-later
/* The profile as fpstat wrote it into the page. A frame is known by its number, and -1 is none. */

/**
 * A function, a marker, or a member of a group. Its names are untrusted.
 * @typedef {object} Frame
 * @property {string} name
 * @property {string} [fullName] if the name was shortened
 * @property {string} [module]
 * @property {string} [group] of a member
 * @property {number} shade
 * @property {number} colour
 * @property {boolean} [isBoundary] such as [exception], which has no total
 * @property {boolean} [isUnjudged] left out by diff's --only
 */

/**
 * All that is known of a sample besides its stack and its time.
 * @typedef {object} Scene
 * @property {number} cpu or -1
 * @property {boolean} isDrawn idle time counts towards 100% all the same
 * @property {number} marker the frame of masked time, or of the kind of wait
 * @property {number[]} members by group
 * @property {number[]} aliases further members that a filter knows it by
 */

/**
 * @typedef {object} Group
 * @property {string} name as -g has it
 * @property {string} title
 * @property {boolean} filters
 * @property {boolean} nests a filter for "a" takes in "a/b"
 */

/**
 * @typedef {object} Times
 * @property {string[]} edges when each slot begins, and the last one ends
 * @property {number} firstSlot
 * @property {number} slotNs
 * @property {number} capacity of one CPU in one slot, or 0
 * @property {boolean} isDated
 * @property {string} [zone] if it is dated
 * @property {string} [start] otherwise, if it is known
 */

/**
 * @typedef {{ticks: number, records: number}} Lost
 * @typedef {{unit: string, sampleWeight: number, squaresScale: number, wholeInFirst: number}} Side
 * @typedef {{isAbsolute: boolean, canJudge: boolean, risk: number, sides: Side[]}} Comparison
 * @typedef {{heading: string, frames: number[], isNearby: boolean}} Witness innermost first
 * @typedef {{cause: string, culprit: string, ns: number, offsetNs: number, cpu: ?number,
 *            stacks: Witness[]}} Part
 * @typedef {{ns: number, cpu: number, firstSlot: number, lastSlot: number, start: string,
 *            end: string, parts: Part[], stacks: Witness[]}} Delay
 * @typedef {{name: string, count: number, voided: number, summary: string, remedy: ?string,
 *            worst: Delay[]}} Thread
 */

/**
 * @typedef {object} About
 * @property {string} title
 * @property {string[]} caption
 * @property {string} unit
 * @property {boolean} isOfWaits
 * @property {boolean} isInverted at first
 * @property {string} group at first
 * @property {Frame[]} frames the first; any more are packed
 * @property {Group[]} groups
 * @property {{label: ?string, colour: number}[]} shades
 * @property {Times} strip
 * @property {(Lost & {cpu?: number, slot?: number})[]} losses
 * @property {Comparison} [comparison]
 * @property {{threads: Thread[], threadCount: number, voided: number}} [delays]
 */

/**
 * A row is a stack in a scene, and has a cell for each slot of time in which it was seen.
 * @typedef {object} Profile
 * @property {About} about
 * @property {Frame[]} frames
 * @property {Scene[]} scenes
 * @property {number[]} side by row: BEFORE or AFTER
 * @property {number[]} scene by row
 * @property {Int32Array} stackStart by row, in stacks
 * @property {Int32Array} depth by row
 * @property {Int32Array} stacks of frames, outermost first
 * @property {Int32Array} cellStart by row, and one more
 * @property {Uint16Array} slot by cell
 * @property {number[]} weight by cell
 * @property {number[]} squares by cell, in a difference; otherwise empty
 */

/**
 * As weights.c writes them.
 * @typedef {Record<"side" | "scene" | "knownCall" | "newCalls" | "cells" | "frame" | "step" |
 *                  "weight" | "squares", number[]>} Columns
 */

/** @typedef {[number, number]} Pair a number for each side. A plain profile has only AFTER */
export const BEFORE = 0;
export const AFTER = 1;

/* As in enum shade. */
export const SHADE = { USER: 2, MASKED: 3, OTHER: 8, GREW: 9, SAME: 10, SHRANK: 11 };

/**
 * Links each call to its caller, and finds the innermost call of each row.
 * @param {Columns} columns
 */
function linkCalls({ knownCall, newCalls, frame }) {
	const callers = new Int32Array(frame.length + 1);
	const depths = new Int32Array(frame.length + 1);
	const innermost = Int32Array.from(knownCall);

	for (let row = 0, call = 1; row < innermost.length; row++) {
		for (const end = call + newCalls[row]; call < end; call++) {
			callers[call] = innermost[row];
			depths[call] = depths[innermost[row]] + 1;
			innermost[row] = call;
		}
	}
	return { callers, depths, innermost };
}

/**
 * Rows with the same stack share it.
 * @param {Columns} columns
 */
function spellOutStacks(columns) {
	const { callers, depths, innermost } = linkCalls(columns);
	const starts = new Int32Array(callers.length).fill(-1);
	const distinct = [];
	let length = 0;

	for (const call of innermost) {
		if (starts[call] < 0) {
			starts[call] = length;
			length += depths[call];
			distinct.push(call);
		}
	}

	const stacks = new Int32Array(length);

	for (const last of distinct)
		for (let call = last; call; call = callers[call])
			stacks[starts[last] + depths[call] - 1] = columns.frame[call - 1];
	return {
		stacks,
		stackStart: innermost.map(call => starts[call]),
		depth: innermost.map(call => depths[call]),
	};
}

/** @param {Columns} columns */
function placeCells({ cells, step }) {
	const cellStart = new Int32Array(cells.length + 1);
	const slot = new Uint16Array(step.length);

	for (let row = 0; row < cells.length; row++) {
		cellStart[row + 1] = cellStart[row] + cells[row];
		for (let cell = cellStart[row], last = 0; cell < cellStart[row + 1]; cell++)
			slot[cell] = last += step[cell];
	}
	return { cellStart, slot };
}

/**
 * @param {About} about
 * @param {string} packed
 * @returns {Promise<Profile>}
 */
export async function unpack(about, packed) {
	const binary = atob(packed);
	const bytes = new Uint8Array(binary.length);

	for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);

	const json = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
	/** @type {{frames: Frame[], scenes: Scene[], columns: Columns}} */
	const { frames, scenes, columns } = await new Response(json).json();
	const { side, scene, weight, squares } = columns;

	return {
		about,
		frames: about.frames.concat(frames),
		scenes,
		side,
		scene,
		weight,
		squares,
		...spellOutStacks(columns),
		...placeCells(columns),
	};
}

/** @param {Profile} profile @param {number} row */
export const sceneOf = (profile, row) => profile.scenes[profile.scene[row]];

/** @param {Profile} profile @param {number} row */
export const stackOf = ({ stacks, stackStart, depth }, row) =>
	stacks.subarray(stackStart[row], stackStart[row] + depth[row]);

/** @param {Frame} frame */
export const fullNameOf = frame => frame.fullName ?? frame.name;

/** @param {Profile} profile @param {Scene} scene */
export const isMasked = (profile, scene) =>
	scene.marker >= 0 && profile.frames[scene.marker].shade === SHADE.MASKED;

/**
 * Whether it has callers and callees, unlike the root, a member, or the marker of a state.
 * @param {Profile} profile @param {number} frame
 */
export const isCalled = ({ frames, scenes }, frame) =>
	frame >= 0 && !frames[frame].group && !scenes.some(scene => scene.marker === frame);
