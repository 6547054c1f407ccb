// SPDX-License-Identifier: GPL-2.0-or-later
/* The state of the page: a view, which the address mirrors, and what follows from it. */
import { Address } from "./address.mjs";
import { rankFunctions } from "./ranking.mjs";
import { Finder } from "./search.mjs";
import { select } from "./selection.mjs";
import { Tree, zoomExists, zoomKeyOf } from "./tree.mjs";

/* Browsers refuse to change the address more than about twenty times a second. */
const ADDRESS_PAUSE_MS = 100;

/**
 * Calls again only when an argument is another value or object than last time.
 * @template {unknown[]} A, R
 * @param {(...values: A) => R} compute
 * @returns {(...values: A) => R}
 */
export function onChange(compute) {
	/** @type {?{values: A, result: R}} */
	let last = null;

	return (...values) => {
		if (!last?.values.every((value, i) => value === values[i]))
			last = { values, result: compute(...values) };
		return /** @type {{result: R}} */ (last).result;
	};
}

/**
 * @param {Samples} samples
 * @param {boolean} inverted
 * @param {number} group
 * @param {number[]} otherZoom
 */
const growTree = (samples, inverted, group, otherZoom) =>
	new Tree(samples, { inverted, group }, otherZoom);

export class Explorer {
	/** @param {Profile} profile */
	constructor(profile) {
		this.profile = profile;
		this.address = new Address(profile);
		this.view = this.address.opening;
		/** @type {?Found} the last search that has ended */
		this.found = null;
		this.isSearching = false;
		/** Until the next change. */
		this.notice = "";
		/** @type {{draw: () => void}[]} */
		this.panels = [];

		this.finder = new Finder(profile.frames);
		this.cached = {
			select: onChange(select),
			rank: onChange(rankFunctions),
			grow: onChange(growTree),
			search: onChange(this.search.bind(this)),
		};
		this.gesture = "";
		this.addressTimer = 0;
		/** @type {Map<Element, number>} */
		this.widths = new Map();
	}

	/**
	 * Asking the element each time would make the browser lay out the page in the midst of drawing.
	 * @param {Element} element
	 */
	widthOf(element) {
		const measure = () => this.widths.set(element, element.clientWidth);

		if (!this.widths.has(element)) {
			measure();
			new ResizeObserver(() => {
				measure();
				requestAnimationFrame(() => this.draw());
			}).observe(element);
		}
		return this.widths.get(element) ?? 0;
	}

	get samples() {
		return this.cached.select(this.profile, this.view.range, this.view.filters);
	}

	get functions() {
		return this.cached.rank(this.samples);
	}

	get tree() {
		const { inverted, group } = this.view;

		return this.cached.grow(
			this.samples,
			inverted,
			group,
			this.view[zoomKeyOf({ group, inverted: !inverted })],
		);
	}

	/** @param {string} text */
	search(text) {
		let isLate = false;

		this.isSearching = true;
		this.finder.find(text, found => {
			this.found = found;
			this.isSearching = false;
			if (isLate) this.draw();
		});
		isLate = true;
	}

	draw() {
		this.cached.search(this.view.search);
		this.panels.forEach(panel => panel.draw());
	}

	/** Shows what the address says, and from now on whatever it comes to say. */
	followAddress() {
		const view = this.address.parse(location.hash, each => zoomExists(this.profile, each));

		clearTimeout(this.addressTimer);
		this.addressTimer = 0;
		this.gesture = "";
		this.view = view ?? this.address.opening;
		this.notice = view
			? ""
			: "The address is damaged, or is for another page. This is the opening view.";
		window.onpopstate = () => this.followAddress();
		this.draw();
	}

	mendAddress() {
		if (this.addressTimer) history.replaceState(null, "", this.address.format(this.view));
		clearTimeout(this.addressTimer);
		this.addressTimer = 0;
	}

	/**
	 * Each change is a step for Back. A run of them by one gesture, such as typing, is one step.
	 * @param {Partial<View>} changes
	 * @param {{gesture?: string, notice?: string}} how
	 */
	change(changes, { gesture = "", notice = "" } = {}) {
		const view = { ...this.view, ...changes };

		if (gesture && gesture === this.gesture) {
			this.addressTimer =
				this.addressTimer || setTimeout(() => this.mendAddress(), ADDRESS_PAUSE_MS);
		} else {
			const hash = this.address.format(view);

			this.mendAddress();
			this.gesture = "";
			if (hash !== (location.hash || "#")) {
				history.pushState(null, "", hash);
				this.gesture = gesture;
			}
		}
		this.view = view;
		this.notice = notice;
		this.draw();
	}

	/** @param {number} group @param {number} member or -1 for all */
	filter(group, member) {
		this.change({
			filters: this.view.filters.map((other, index) => (index === group ? member : other)),
		});
	}
}
