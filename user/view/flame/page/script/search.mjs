// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds frames by their text, or by a regular expression that is not allowed to freeze the page. */
import { fullNameOf, sceneOf } from "./data.mjs";

/**
 * @typedef {object} Found
 * @property {?boolean[]} frames whether each matches; null if there is no answer
 * @property {string} note how the search was read, or why there is no answer
 */

const PATIENCE_MS = 2000;
const MATCHER = `onmessage = ({ data: { pattern, names } }) =>
	postMessage(names.map(name => pattern.test(name)));`;

/**
 * As it is shown in full.
 * @param {Frame} frame
 */
export const describeFrame = frame =>
	frame.module ? `${frame.name} [${frame.module}]` : fullNameOf(frame);

/** @param {Frame[]} frames @param {string} search */
function matchText(frames, search) {
	const text = search.toLowerCase();

	if (text.includes("["))
		return frames.map(frame => describeFrame(frame).toLowerCase().includes(text));
	return frames.map(
		frame =>
			fullNameOf(frame).toLowerCase().includes(text) ||
			(frame.module === search && search !== "kernel"),
	);
}

/**
 * "[9p]" and "poll [9p" name a module, even one that is not here.
 * @param {string} search
 */
const looksLikeExpression = search =>
	/[\\^$.|?*+()[\]{}]/.test(search) && !/(^| )\[[^\]]*\]?$/.test(search);

export class Finder {
	/** @param {Frame[]} frames */
	constructor(frames) {
		this.frames = frames;
		this.matcher = URL.createObjectURL(new Blob([MATCHER], { type: "text/javascript" }));
		this.cancel = () => {};
	}

	/**
	 * Calls back once, now or later, unless another search comes first.
	 * @param {string} search
	 * @param {(found: ?Found) => void} done gets null for no search
	 */
	find(search, done) {
		this.cancel();
		if (!search) return done(null);

		const frames = matchText(this.frames, search);

		if (frames.includes(true) || !looksLikeExpression(search))
			return done({ frames, note: "" });

		let pattern;

		try {
			pattern = new RegExp(search, "i");
		} catch (error) {
			const reason = String(error).replace(/.*: /s, "").toLowerCase();

			return done({
				frames: null,
				note:
					`No name holds this, and it is not a valid regular expression: ${reason}. ` +
					"Put \\ before a character that should stand for itself.",
			});
		}
		this.matchApart(pattern, done);
	}

	/**
	 * Only a worker can be stopped.
	 * @param {RegExp} pattern @param {(found: Found) => void} done
	 */
	matchApart(pattern, done) {
		const worker = new Worker(this.matcher);
		/** @param {?boolean[]} frames */
		const finish = frames => {
			this.cancel();
			done({
				frames,
				note: frames
					? " as a regular expression"
					: "This regular expression takes too long, and was stopped. " +
						"Avoid a repeat inside a repeat, such as (a+)+.",
			});
		};
		const timer = setTimeout(finish, PATIENCE_MS, null);

		this.cancel = () => {
			clearTimeout(timer);
			worker.onmessage = null;
			worker.terminate();
		};
		worker.onmessage = ({ data }) => finish(data);
		/* Firefox gives up by itself, with an exception. The timer tells of both. */
		worker.onerror = event => event.preventDefault();
		worker.postMessage({ pattern, names: this.frames.map(frame => frame.name) });
	}
}

/**
 * Each once, however many of its frames match.
 * @param {Profile} profile
 * @param {Iterable<number>} rows
 * @param {number} group
 * @param {boolean[]} matches
 */
export function matchingRows(profile, rows, group, matches) {
	const { stacks, stackStart, depth } = profile;
	const matching = [];

	for (const row of rows) {
		const { marker, members } = sceneOf(profile, row);
		let isMatch = (marker >= 0 && matches[marker]) || (group >= 0 && matches[members[group]]);

		for (let i = 0; i < depth[row] && !isMatch; i++)
			isMatch = matches[stacks[stackStart[row] + i]];
		if (isMatch) matching.push(row);
	}
	return matching;
}
