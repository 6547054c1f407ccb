// SPDX-License-Identifier: GPL-2.0-or-later
/* The graph on the page, its cursor, and the line that gives a frame's numbers. */
import { isCalled } from "./data.mjs";
import { byId, html, svg, swatch } from "./dom.mjs";
import { onChange } from "./explorer.mjs";
import { layOut } from "./layout.mjs";
import { legendOf, paint } from "./paint.mjs";
import { showCalls } from "./table.mjs";
import { pathOf, zoomKeyOf } from "./tree.mjs";
import { describeBranch, describeFound, formatCount } from "./words.mjs";

/* A finger covers more than a narrow frame, so the nearest within so many pixels is taken. */
const FINGER_REACH = 8;
const REST_MS = 80;

export class Graph {
	/** @param {Explorer} explorer */
	constructor(explorer) {
		this.explorer = explorer;
		this.element = byId("graph");
		this.rowHeight = matchMedia("(pointer: coarse)").matches ? 26 : 19;
		this.ring = svg("rect", { id: "cursor", height: this.rowHeight - 1, rx: 2 });
		/** @type {?Box} where the keys are, and what the buttons act on */
		this.cursor = null;
		this.isTouching = false;
		this.restTimer = 0;
		this.cached = {
			layOut: onChange(layOut),
			paint: onChange(this.paint.bind(this)),
			legend: onChange(this.drawLegend.bind(this)),
			describeFound: onChange(describeFound),
			describe: onChange(describeBranch),
		};

		this.element.onpointerdown = event => {
			this.isTouching = event.pointerType === "touch";
		};
		this.element.onclick = event => this.click(event);
		this.element.onpointermove = event => event.pointerType !== "touch" && this.hover(event);
		this.element.onpointerleave = () => this.describeCursor();
		this.element.onkeydown = event => this.press(event);
		byId("zoom-in").onclick = () => this.zoomIn();
		byId("zoom-out").onclick = () => this.zoomOut();
		byId("choose").onclick = () => this.choose();
	}

	get layout() {
		const { tree, view } = this.explorer;

		return this.cached.layOut(tree, view[zoomKeyOf(view)], this.explorer.widthOf(this.element));
	}

	/** @param {Layout} layout @param {?Found} found @param {number} chosen */
	paint(layout, found, chosen) {
		const look = { rowHeight: this.rowHeight, matches: found?.frames ?? null, chosen };
		const size = { width: layout.width, height: layout.rowCount * this.rowHeight };

		this.element.replaceChildren(
			svg("svg", { ...size, "aria-hidden": "true" }, paint(layout, look), this.ring),
		);
		byId("empty").hidden = layout.zoomed.branch.rows.length > 0;
		this.moveCursor(
			this.cursor && layout.boxes.includes(this.cursor) ? this.cursor : layout.zoomed,
		);
	}

	/** @param {boolean} inverted */
	drawLegend(inverted) {
		byId("legend").replaceChildren(
			...legendOf(this.explorer.profile, inverted).map(({ label, colour }) =>
				html("span", {}, ...(colour === undefined ? [] : [swatch(colour)]), label),
			),
		);
	}

	draw() {
		const { found, view, isSearching } = this.explorer;

		this.cached.legend(view.inverted);
		this.cached.paint(this.layout, found, view.chosen);
		byId("matches").textContent = isSearching
			? "Searching…"
			: this.cached.describeFound(this.layout, found);
		byId("matches").classList.toggle("problem", !isSearching && found?.frames === null);
	}

	/** @param {Box} box */
	moveCursor(box) {
		const { view, profile } = this.explorer;

		this.cursor = box;
		this.ring.setAttribute("x", `${box.x}`);
		this.ring.setAttribute("y", `${box.branch.depth * this.rowHeight}`);
		this.ring.setAttribute("width", `${box.width}`);
		byId("zoom-in").setAttribute("aria-disabled", `${box === this.layout.zoomed}`);
		byId("zoom-out").setAttribute(
			"aria-disabled",
			`${!view.zoom.length && !view.invertedZoom.length}`,
		);
		byId("choose").setAttribute("aria-disabled", `${!isCalled(profile, box.branch.frame)}`);
		this.describeCursor();
	}

	describeCursor() {
		byId("details").textContent =
			this.cursor && this.cached.describe(this.layout.tree, this.cursor.branch);
	}

	/** @param {MouseEvent} event */
	placeOf({ clientX, clientY }) {
		const { left, top } = this.element.children[0].getBoundingClientRect();

		return { x: clientX - left, depth: Math.floor((clientY - top) / this.rowHeight) };
	}

	/** @param {MouseEvent} event @param {number} reach */
	boxAt(event, reach) {
		const { x, depth } = this.placeOf(event);
		/** @param {Box} box */
		const distance = box => Math.max(0, box.x - x, x - box.x - box.width);

		return this.layout.boxes
			.filter(box => box.branch.depth === depth && distance(box) <= reach)
			.sort((a, b) => distance(a) - distance(b))[0];
	}

	/** @param {MouseEvent} event */
	hover(event) {
		const box = this.boxAt(event, 0);
		const { x, depth } = this.placeOf(event);
		const { tree, crowds } = this.layout;
		const crowd = crowds.find(
			each => each.depth === depth && x >= each.x && x <= each.x + each.width,
		);
		const narrow = crowd && formatCount(crowd.branches.length, "frames");

		if (box) this.element.title = this.cached.describe(tree, box.branch);
		else this.element.title = narrow ? `${narrow}, too narrow to draw; see the table` : "";
		this.element.style.cursor = box ? "pointer" : "";
		if (this.element.title) byId("details").textContent = this.element.title;
		else this.describeCursor();
		if (box) this.expectZoom(box);
	}

	/**
	 * A pointer rests before it clicks, which is time enough to build that part of the tree.
	 * @param {Box} box
	 */
	expectZoom({ branch }) {
		const { tree, width } = this.layout;

		clearTimeout(this.restTimer);
		this.restTimer = setTimeout(() => layOut(tree, pathOf(branch), width), REST_MS);
	}

	/**
	 * A finger cannot hover, so its first tap only gives the numbers.
	 * @param {MouseEvent} event
	 */
	click(event) {
		const box = this.boxAt(event, this.isTouching ? FINGER_REACH : 0);
		const wasCursor = box === this.cursor;

		if (!box) return;
		this.moveCursor(box);
		if (wasCursor || !this.isTouching) this.zoomIn();
	}

	/** The root stands for no zoom at all, in either direction. */
	zoomIn() {
		const path = this.cursor ? pathOf(this.cursor.branch) : [];

		this.explorer.change(
			path.length
				? { [zoomKeyOf(this.explorer.view)]: path }
				: { zoom: [], invertedZoom: [] },
		);
		this.reveal();
	}

	zoomOut() {
		const { view } = this.explorer;
		const key = zoomKeyOf(view);

		this.explorer.change(
			view[key].length ? { [key]: view[key].slice(0, -1) } : { zoom: [], invertedZoom: [] },
		);
		this.reveal();
	}

	choose() {
		const chosen = this.cursor?.branch.frame ?? -1;

		if (isCalled(this.explorer.profile, chosen)) showCalls(this.explorer, chosen);
	}

	reveal() {
		this.ring.scrollIntoView({ block: "nearest", inline: "nearest" });
	}

	/** @param {Box} from @param {string} key @returns {Box | undefined} */
	neighbour(from, key) {
		const { boxes } = this.layout;

		if (key === "ArrowUp") return boxes.find(box => box.branch === from.branch.parent);
		if (key === "ArrowDown")
			return boxes
				.filter(box => box.branch.parent === from.branch)
				.sort((a, b) => b.width - a.width)[0];

		const next = boxes[boxes.indexOf(from) + (key === "ArrowLeft" ? -1 : 1)];

		return next?.branch.depth === from.branch.depth ? next : undefined;
	}

	/** @param {KeyboardEvent} event */
	press(event) {
		if (event.ctrlKey || event.metaKey || event.altKey || !this.cursor) return;
		if (event.key.startsWith("Arrow")) {
			this.moveCursor(this.neighbour(this.cursor, event.key) ?? this.cursor);
			this.reveal();
		} else if (event.key === "Enter" || event.key === " ") {
			this.zoomIn();
		} else if (event.key === "Backspace") {
			this.zoomOut();
		} else if (event.key === "c") {
			this.choose();
		} else {
			return;
		}
		event.preventDefault();
	}
}
