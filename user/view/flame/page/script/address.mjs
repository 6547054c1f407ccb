// SPDX-License-Identifier: GPL-2.0-or-later
/* The view, and its spelling in the address: "#group=cpu&zoom=cpu:cpu1&zoom=vfs_read&range=5-9". */
import { fullNameOf, isCalled } from "./data.mjs";

/**
 * Nothing changes a view or its parts in place, so what is the same object is still the same.
 * @typedef {object} View
 * @property {boolean} inverted
 * @property {number} group of the outermost row, as an index of about.groups, or -1
 * @property {number[]} zoom the frames down to the one that fills the width, from the outermost
 * @property {number[]} invertedZoom likewise, from the innermost
 * @property {string} search
 * @property {?number[]} range the first and the last slot
 * @property {number[]} filters a member or -1, by group
 * @property {string} sort the table's column
 * @property {boolean} reversed
 * @property {number} chosen the function whose callers and callees are shown, or -1
 * @property {?number[]} part the indices of a thread, a delay and a part
 */

export const MAX_SEARCH = 1000;

class MangledAddress extends Error {}

/** @param {unknown} condition @returns {asserts condition} */
function insist(condition) {
	if (!condition) throw new MangledAddress();
}

/** @param {import("./data.mjs").Frame} frame */
function spellFrame(frame) {
	if (frame.group) return `${frame.group}:${fullNameOf(frame)}`;
	return frame.module && frame.module !== "kernel"
		? `${frame.name} [${frame.module}]`
		: frame.name;
}

/** @param {string} text @param {string[]} choices */
function parseChoice(text, choices) {
	insist(choices.includes(text));
	return text;
}

/** @param {string} text @param {number} count */
function parseNumbers(text, count) {
	const words = text.split("-");

	insist(words.length === count && words.every(word => /^\d+$/.test(word)));
	return words.map(Number);
}

export class Address {
	/** @param {Profile} profile */
	constructor(profile) {
		const { about } = profile;

		this.profile = profile;
		/* By name, so that a link survives a page that is made again. */
		this.spellings = profile.frames.map(spellFrame);
		/** @type {Map<string, number>} */
		this.frames = new Map();
		for (let frame = 0; frame < this.spellings.length; frame++) {
			while (this.frames.has(this.spellings[frame])) this.spellings[frame] += "~";
			this.frames.set(this.spellings[frame], frame);
		}
		/** @type {View} */
		this.opening = {
			inverted: about.isInverted,
			group: about.groups.findIndex(group => group.name === about.group),
			zoom: [],
			invertedZoom: [],
			search: "",
			range: null,
			filters: about.groups.map(() => -1),
			sort: "self",
			reversed: false,
			chosen: -1,
			part: null,
		};
	}

	/**
	 * Only what differs from the opening view.
	 * @param {View} view
	 */
	format(view) {
		const { groups } = this.profile.about;
		const fields = new URLSearchParams();
		/** @type {(key: string, frames: number[]) => void} */
		const addFrames = (key, frames) =>
			frames
				.filter(frame => frame >= 0)
				.forEach(frame => fields.append(key, this.spellings[frame]));
		/** @type {(key: keyof View, text: string) => unknown} */
		const add = (key, text) => view[key] !== this.opening[key] && fields.append(key, text);

		add("inverted", view.inverted ? "yes" : "no");
		add("group", groups[view.group]?.name ?? "function");
		addFrames("only", view.filters);
		add("range", view.range?.join("-") ?? "");
		addFrames("zoom", view.zoom);
		addFrames("invertedZoom", view.invertedZoom);
		add("search", view.search);
		add("sort", view.sort);
		add("reversed", "yes");
		addFrames("chosen", [view.chosen]);
		add("part", view.part?.join("-") ?? "");
		return `#${fields}`.replaceAll("%3A", ":").replaceAll("%2F", "/");
	}

	/** @param {string} text */
	parseFrame(text) {
		const frame = this.frames.get(text);

		insist(frame !== undefined);
		return frame;
	}

	/** @param {View} view @param {string} text */
	parseFilter(view, text) {
		const member = this.parseFrame(text);
		const name = this.profile.frames[member].group;
		const index = this.profile.about.groups.findIndex(
			group => group.filters && group.name === name,
		);

		insist(view.filters[index] === -1);
		return view.filters.map((other, group) => (group === index ? member : other));
	}

	/** @param {View} view @param {string} key @param {string} text @returns {Partial<View>} */
	parseField(view, key, text) {
		const names = this.profile.about.groups.map(group => group.name);

		switch (key) {
			case "inverted":
			case "reversed":
				return { [key]: parseChoice(text, ["yes", "no"]) === "yes" };
			case "group":
				return { group: names.indexOf(parseChoice(text, ["function", ...names])) };
			case "only":
				return { filters: this.parseFilter(view, text) };
			case "range":
				return { range: parseNumbers(text, 2) };
			case "zoom":
			case "invertedZoom":
				return { [key]: [...view[key], this.parseFrame(text)] };
			case "search":
				return { search: text };
			case "sort":
				return { sort: parseChoice(text, ["self", "total", "name"]) };
			case "chosen":
				return { chosen: this.parseFrame(text) };
			case "part":
				return { part: parseNumbers(text, 3) };
			default:
				throw new MangledAddress();
		}
	}

	/** @param {View} view */
	check({ range, part, search, chosen }) {
		const { strip, delays } = this.profile.about;

		insist(!range || (range[0] <= range[1] && range[1] < strip.edges.length - 1));
		insist(!part || delays?.threads[part[0]]?.worst[part[1]]?.parts[part[2]]);
		insist(search.length <= MAX_SEARCH);
		insist(chosen < 0 || isCalled(this.profile, chosen));
	}

	/**
	 * Null if any of it is wrong: half of a view would pass for the one that was sent.
	 * @param {string} hash
	 * @param {(view: View) => boolean} zoomExists
	 * @returns {?View}
	 */
	parse(hash, zoomExists) {
		const view = { ...this.opening };

		try {
			/* URLSearchParams would take a broken escape. */
			decodeURIComponent(hash);
			new URLSearchParams(hash.slice(1)).forEach((text, key) =>
				Object.assign(view, this.parseField(view, key, text)),
			);
			this.check(view);
		} catch (error) {
			if (error instanceof MangledAddress || error instanceof URIError) return null;
			throw error;
		}
		return zoomExists(view) ? view : null;
	}
}
