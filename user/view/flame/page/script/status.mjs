// SPDX-License-Identifier: GPL-2.0-or-later
/* The line above the graph: what narrows the view, and what its shares are of. */
import { button, byId, html } from "./dom.mjs";
import { onChange } from "./explorer.mjs";
import { describeRange, describeWhole } from "./words.mjs";

/** @param {string} text @param {() => void} end what it stands for */
function createChip(text, end) {
	const attributes = { class: "chip", title: text, "aria-label": `End ${text}` };
	const endAndMoveOn = () => {
		end();
		byId("graph").focus({ preventScroll: true });
	};

	return button(attributes, endAndMoveOn, html("bdi", {}, text));
}

export class Status {
	/** @param {Explorer} explorer */
	constructor(explorer) {
		this.explorer = explorer;
		this.drawChips = onChange(this.drawChips.bind(this));
		this.drawWhole = onChange(this.drawWhole.bind(this));
	}

	/** @param {View} view */
	drawChips({ range, filters, zoom, invertedZoom }) {
		const { explorer } = this;
		const { about, frames } = explorer.profile;
		/** @type {(text: string, changes: Partial<View>) => void} */
		const add = (text, changes) =>
			byId("chips").append(createChip(text, () => explorer.change(changes)));
		/** @param {number[]} path */
		const lastName = path => frames[path[path.length - 1]].name;

		byId("chips").replaceChildren();
		if (range) add(describeRange(about.strip, range), { range: null });
		for (const [group, member] of filters.entries()) {
			const others = filters.map(other => (other === member ? -1 : other));

			if (member >= 0)
				add(`${about.groups[group].title} ${frames[member].name}`, { filters: others });
		}
		if (zoom.length) add(`zoom ${lastName(zoom)}`, { zoom: [] });
		if (invertedZoom.length)
			add(`inverted zoom ${lastName(invertedZoom)}`, { invertedZoom: [] });
	}

	/** @param {Samples} samples */
	drawWhole(samples) {
		byId("whole").textContent = describeWhole(samples, this.explorer.view);
	}

	draw() {
		byId("notice").textContent = this.explorer.notice;
		this.drawChips(this.explorer.view);
		this.drawWhole(this.explorer.samples);
	}
}
