// SPDX-License-Identifier: GPL-2.0-or-later
/* Turns a layout into SVG, for the page and for the saved picture. Text is dark in both themes. */
import { AFTER, SHADE } from "./data.mjs";
import { cssColour, svg } from "./dom.mjs";
import { changeOf } from "./selection.mjs";
import { describeBranch, nameBranch } from "./words.mjs";

/**
 * @typedef {object} Look
 * @property {number} rowHeight
 * @property {?boolean[]} matches by frame; the others turn grey
 * @property {number} chosen a frame to outline, or -1
 * @property {boolean} [hasTooltips]
 */

export const INK = "#1d232b";
export const MONOSPACE = "'DejaVu Sans Mono', Menlo, Consolas, monospace";
export const CHARACTER_WIDTH = 6.7;
/* Room for three characters and an ellipsis. */
const LABELLED_WIDTH = 33;
const UNMATCHED = 0xd3d7dd;
const CROWDED = 0xaeb6c2;
const MASKED_BAND = 0x7a4fd6;

/** @param {number} from @param {number} to @param {number} part */
function blend(from, to, part) {
	return [0, 8, 16].reduce(
		(colour, shift) =>
			colour |
			(Math.round(((from >> shift) & 0xff) * (1 - part) + ((to >> shift) & 0xff) * part) <<
				shift),
		0,
	);
}

/**
 * Cut to a width. East Asian characters take two columns.
 * @param {string} text @param {number} width
 */
function fitText(text, width) {
	const characters = [...text];
	let room = width / CHARACTER_WIDTH;
	const over = characters.findIndex(character => (room -= character > "\u2e7f" ? 2 : 1) < 0);

	return over < 0 ? text : `${characters.slice(0, Math.max(0, over - 1)).join("")}…`;
}

class Painter {
	/** @param {Layout} layout @param {Look} look */
	constructor(layout, look) {
		this.tree = layout.tree;
		this.profile = layout.tree.samples.profile;
		this.look = look;
		this.labelled = svg("g");
		/** @type {Map<number, string>} an outline for each colour, since there may be very many */
		this.plain = new Map();
		this.bands = "";
		this.greatestChange = 0;
		for (const { branch } of this.profile.about.comparison ? layout.boxes : []) {
			const change = Math.abs(changeOf(this.tree.samples, branch.weights));

			this.greatestChange = Math.max(this.greatestChange, change);
		}
	}

	/** @param {Branch} branch */
	colourOfChange({ weights }) {
		const { shades } = this.profile.about;
		const change = changeOf(this.tree.samples, weights) / (this.greatestChange || 1);

		return blend(
			shades[SHADE.SAME].colour,
			shades[change > 0 ? SHADE.GREW : SHADE.SHRANK].colour,
			Math.round(32 * Math.sqrt(Math.abs(change))) / 32,
		);
	}

	/** @param {Box} box */
	colourOf({ branch, width, isAbove }) {
		const { about, frames } = this.profile;

		if (this.look.matches && !this.look.matches[branch.frame]) return UNMATCHED;

		const frame = frames[branch.frame];
		const { colour: usual } = about.shades[frame?.shade ?? SHADE.OTHER];
		const own = frame && width >= LABELLED_WIDTH ? frame.colour : usual;
		const colour = about.comparison ? this.colourOfChange(branch) : own;

		return isAbove ? blend(colour, 0xffffff, 0.45) : colour;
	}

	/**
	 * In whole pixels, which are far quicker to draw.
	 * @param {number} x @param {number} depth @param {number} width @param {number} height
	 */
	outline(x, depth, width, height = this.look.rowHeight - 1) {
		const bottom = (depth + 1) * this.look.rowHeight - 1;
		const left = Math.round(x);
		const right = Math.max(left + 1, Math.round(x + width));

		return `M${left} ${bottom}H${right}v${-height}H${left}z`;
	}

	/** @param {number} colour @param {number} x @param {number} depth @param {number} width */
	addPlain(colour, x, depth, width) {
		this.plain.set(
			colour,
			(this.plain.get(colour) ?? "") + this.outline(x, depth, width > 3 ? width - 1 : width),
		);
	}

	/** @param {Box} box */
	addLabelled(box) {
		const { branch, x, width } = box;
		const { rowHeight, chosen, hasTooltips } = this.look;
		const y = branch.depth * rowHeight;
		const fill = cssColour(this.colourOf(box));
		const rect = svg("rect", { x, y, width: width - 0.6, height: rowHeight - 1, rx: 2, fill });
		const text = svg(
			"text",
			{ x: x + 4, y: y + rowHeight / 2 + 3.5 },
			fitText(nameBranch(this.tree, branch), width - 6),
		);
		const group = this.labelled.appendChild(svg("g", { class: "frame" }, rect, text));

		if (this.profile.frames[branch.frame]?.shade === SHADE.USER)
			text.setAttribute("font-style", "italic");
		if (this.profile.about.comparison && !branch.weights[AFTER])
			rect.setAttribute("style", "stroke: #1f4f8f; stroke-dasharray: 3 2");
		if (branch.parent && branch.frame === chosen)
			rect.setAttribute("style", "stroke: #2b6cd4; stroke-width: 2");
		if (hasTooltips) group.append(svg("title", {}, describeBranch(this.tree, branch)));
	}

	/**
	 * Inverted, masked time has no frame of its own, and underlines its function.
	 * @param {Box} box
	 */
	addBand({ branch: { depth, masked, weights }, x, width }) {
		const isUnderlined = this.tree.direction.inverted && !this.profile.about.comparison;

		if (isUnderlined && depth === 1 && masked)
			this.bands += this.outline(x, depth, (width * masked) / weights[AFTER], 2);
	}

	/** @param {Box} box */
	addBox(box) {
		if (box.width >= LABELLED_WIDTH) this.addLabelled(box);
		else this.addPlain(this.colourOf(box), box.x, box.branch.depth, box.width);
		this.addBand(box);
	}

	/** @param {Crowd} crowd */
	addCrowd({ branches, x, depth, width }) {
		const { matches } = this.look;
		const match = matches && branches.find(branch => matches[branch.frame]);

		this.addPlain(match ? this.profile.frames[match.frame].colour : CROWDED, x, depth, width);
	}
}

/** @param {Layout} layout @param {Look} look */
export function paint(layout, look) {
	const painter = new Painter(layout, look);

	layout.boxes.forEach(box => painter.addBox(box));
	layout.crowds.forEach(crowd => painter.addCrowd(crowd));
	return svg(
		"g",
		{ fill: INK, style: `font: 11px ${MONOSPACE}; white-space: pre` },
		...[...painter.plain].map(([colour, d]) =>
			svg("path", { d, fill: cssColour(colour), "shape-rendering": "crispEdges" }),
		),
		painter.labelled,
		svg("path", { d: painter.bands, fill: cssColour(MASKED_BAND), class: "bands" }),
	);
}

/**
 * What each look means.
 * @param {Profile} profile @param {boolean} inverted
 */
export function legendOf({ about, frames }, inverted) {
	const used = new Set(frames.map(frame => frame.shade));
	const shown = about.comparison ? new Set([SHADE.GREW, SHADE.SAME, SHADE.SHRANK]) : used;
	/** @type {{label: string, colour?: number}[]} */
	const legend = about.shades
		.filter((_, shade) => shown.has(shade))
		.map(({ label, colour }) => ({ label: label ?? "group or boundary", colour }));

	legend.push({ label: "too narrow to draw", colour: CROWDED });
	if (about.comparison) legend.push({ label: "dashed: vanished" });
	else if (inverted && used.has(SHADE.MASKED))
		legend.push({ label: "underline: interrupts off", colour: MASKED_BAND });
	if (used.has(SHADE.USER)) legend.push({ label: "italic: user code" });
	return legend;
}
