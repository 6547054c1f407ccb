// SPDX-License-Identifier: GPL-2.0-or-later
/* The strip of time: a lane for each CPU, in which a range is chosen. */
import { createTicks } from "./axis.mjs";
import { button, byId, html, inputById } from "./dom.mjs";
import { onChange } from "./explorer.mjs";
import { fillLanes, fullLane, paintLane } from "./lanes.mjs";
import { cpuGroupOf, lostIn } from "./selection.mjs";
import { describeLost, describeRange, formatWeight } from "./words.mjs";

export class Strip {
	/** @param {Explorer} explorer */
	constructor(explorer) {
		const { about } = explorer.profile;

		this.explorer = explorer;
		this.slots = about.strip.edges.length - 1;
		this.element = byId("lanes");
		this.sliders = [inputById("from"), inputById("to")];
		/** @type {Lane[]} */
		this.lanes = [];
		/** The slot at which a drag began, or -1. */
		this.anchor = -1;
		this.cached = {
			lanes: onChange(this.drawLanes.bind(this)),
			axis: onChange(this.drawAxis.bind(this)),
		};

		byId("time").hidden = false;
		this.element.onpointerdown = event => this.startDrag(event);
		this.element.onpointermove = event => this.move(event);
		this.element.onpointerup = event => this.endDrag(event);
		this.element.onpointercancel = this.element.onpointerleave = () => {
			this.anchor = -1;
			this.drawRange(explorer.view.range);
		};
		for (const slider of this.sliders) {
			slider.max = `${this.slots - 1}`;
			slider.oninput = () => this.slide(slider);
		}
	}

	/** @param {Lane} lane */
	createLabel({ cpu, member }) {
		const { explorer } = this;
		const group = cpuGroupOf(explorer.profile);
		const isOnly = explorer.view.filters[group] === member;
		/* Keys reach the same by the menu of CPUs. */
		const attributes = { title: `Only cpu${cpu}`, tabindex: -1, "aria-pressed": `${isOnly}` };

		if (cpu < 0) return html("span");
		return button(attributes, () => explorer.filter(group, isOnly ? -1 : member), `cpu${cpu}`);
	}

	/** @param {number[]} filters */
	drawLanes(filters) {
		const { profile } = this.explorer;
		const only = filters[cpuGroupOf(profile)] ?? -1;

		this.lanes = fillLanes(profile, filters);
		byId("time").style.setProperty("--lanes", `${this.lanes.length}`);
		byId("cpus").replaceChildren(...this.lanes.map(lane => this.createLabel(lane)));
		byId("charts").replaceChildren();

		const full = fullLane(profile, filters, this.lanes);

		for (const lane of this.lanes) {
			const chart = byId("charts").appendChild(paintLane(profile.about, lane, full));

			chart.classList.toggle("dimmed", only >= 0 && only !== lane.member);
		}
	}

	/** @param {number} width */
	drawAxis(width) {
		byId("axis").replaceChildren(...createTicks(this.explorer.profile.about.strip, width));
	}

	/** @param {?number[]} range */
	drawRange(range) {
		const { strip, isOfWaits } = this.explorer.profile.about;
		const [first, last] = range ?? [0, this.slots - 1];

		byId("window").style.left = `${(100 * first) / this.slots}%`;
		byId("window").style.right = `${100 - (100 * (last + 1)) / this.slots}%`;
		byId("window").classList.toggle("partial", !!range);
		[first, last].forEach((slot, end) => {
			this.sliders[end].valueAsNumber = slot;
			this.sliders[end].setAttribute("aria-valuetext", strip.edges[slot + end]);
		});
		byId("range").textContent =
			describeRange(strip, [first, last]) +
			(strip.zone ? ` ${strip.zone}` : strip.start ? ` after ${strip.start}` : "") +
			(range ? "" : ". Drag to choose a range") +
			(isOfWaits ? ". A wait stands where it ended" : "");
	}

	draw() {
		this.cached.lanes(this.explorer.view.filters);
		this.cached.axis(this.explorer.widthOf(this.element));
		this.drawRange(this.explorer.view.range);
	}

	/** @param {PointerEvent} event */
	slotAt({ clientX }) {
		const { left, width } = this.element.getBoundingClientRect();

		return Math.max(
			0,
			Math.min(this.slots - 1, Math.floor((this.slots * (clientX - left)) / width)),
		);
	}

	/** @param {PointerEvent} event */
	draggedRange(event) {
		return [this.anchor, this.slotAt(event)].sort((a, b) => a - b);
	}

	/** @param {number[]} range */
	choose([first, last], gesture = "") {
		this.explorer.change(
			{ range: last - first + 1 < this.slots ? [first, last] : null },
			{ gesture },
		);
	}

	/** @param {PointerEvent} event */
	startDrag(event) {
		if (event.button) return;
		this.anchor = this.slotAt(event);
		this.element.setPointerCapture(event.pointerId);
	}

	/** @param {PointerEvent} event */
	move(event) {
		if (this.anchor >= 0) return this.drawRange(this.draggedRange(event));

		const { profile } = this.explorer;
		const { top, height } = this.element.getBoundingClientRect();
		const lane = this.lanes[Math.floor((this.lanes.length * (event.clientY - top)) / height)];
		const slot = this.slotAt(event);

		if (!lane) return;

		const when = describeRange(profile.about.strip, [slot, slot]);
		const where = lane.cpu < 0 ? "" : ` on cpu${lane.cpu}`;
		const busy = formatWeight(profile.about, lane.busy[slot]);
		const lost = describeLost(profile.about, lostIn(profile, [slot, slot], lane.cpu, false));

		this.element.title = `${when}${where}: ${busy}${lost && `; ${lost}`}`;
	}

	/** @param {PointerEvent} event */
	endDrag(event) {
		if (this.anchor >= 0) this.choose(this.draggedRange(event));
		this.anchor = -1;
	}

	/**
	 * One end pushes the other ahead of it.
	 * @param {HTMLInputElement} moved
	 */
	slide(moved) {
		const [first, last] = this.sliders.map(slider => slider.valueAsNumber);

		this.choose(
			first <= last ? [first, last] : [moved.valueAsNumber, moved.valueAsNumber],
			"slide",
		);
	}
}
