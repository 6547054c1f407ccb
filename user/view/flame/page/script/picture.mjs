// SPDX-License-Identifier: GPL-2.0-or-later
/* Saves the view as an SVG without scripts, which says what it shows. */
import { cssColour, html, svg } from "./dom.mjs";
import { layOut } from "./layout.mjs";
import { CHARACTER_WIDTH, INK, MONOSPACE, legendOf, paint } from "./paint.mjs";
import { zoomKeyOf } from "./tree.mjs";
import { describeFound, describeLimits, describeWhole } from "./words.mjs";

const PICTURE = { width: 1200, margin: 16, heading: 48, line: 17, row: 19 };

/**
 * Broken to fit, and without what XML cannot hold: a search can be anything.
 * @param {string} text
 */
function pictureLines(text) {
	const columns = Math.floor((PICTURE.width - 2 * PICTURE.margin) / CHARACTER_WIDTH);

	return (
		text
			.replace(/[\p{Cc}\p{Cs}\uFFFE\uFFFF]/gu, "?")
			.match(new RegExp(`.{1,${columns}}(?: |$)|.{${columns}}`, "gu")) ?? []
	);
}

/** @param {Explorer} explorer @param {Layout} layout */
function pictureNotes({ profile, samples, view, found }, layout) {
	const limits = describeLimits(profile, view);

	return [
		...profile.about.caption,
		limits.length ? `Only ${limits.join(", ")}` : "",
		describeWhole(samples, view) +
			(view.inverted ? ". Inverted: the innermost functions come first" : ""),
		view.search && `Search for ${view.search}. ${describeFound(layout, found)}`,
	].flatMap(pictureLines);
}

/** @param {Explorer} explorer @param {number} top */
function pictureLegend({ profile, view }, top) {
	const group = svg("g");
	let x = 0,
		y = top;

	for (const { label, colour } of legendOf(profile, view.inverted)) {
		const indent = colour === undefined ? 0 : 15;
		const width = indent + CHARACTER_WIDTH * label.length;

		if (x + width > PICTURE.width - 2 * PICTURE.margin) [x, y] = [0, y + PICTURE.line];
		if (colour !== undefined)
			group.append(
				svg("rect", { x, y: y - 9, width: 10, height: 10, rx: 2, fill: cssColour(colour) }),
			);
		group.append(svg("text", { x: x + indent, y }, label));
		x += width + 15;
	}
	return { group, bottom: y };
}

/** @param {Explorer} explorer */
function createPicture(explorer) {
	const { profile, view, tree, found } = explorer;
	const { width, margin, heading, line, row } = PICTURE;
	const layout = layOut(tree, view[zoomKeyOf(view)], width - 2 * margin);
	const notes = pictureNotes(explorer, layout);
	const legend = pictureLegend(explorer, heading + line * notes.length);
	const graph = paint(layout, {
		rowHeight: row,
		matches: found?.frames ?? null,
		chosen: view.chosen,
		hasTooltips: true,
	});
	const top = legend.bottom + margin;
	const height = top + row * layout.rowCount + margin;

	graph.setAttribute("transform", `translate(0 ${top})`);
	return svg(
		"svg",
		{ width, height, viewBox: `${-margin} 0 ${width} ${height}` },
		svg("rect", { x: -margin, width, height, fill: "#fff" }),
		svg(
			"text",
			{ y: heading - 20, fill: INK, style: "font: 600 18px system-ui, sans-serif" },
			profile.about.title,
		),
		svg(
			"g",
			{ fill: "#566070", style: `font: 11px ${MONOSPACE}` },
			...notes.map((note, index) => svg("text", { y: heading + line * index }, note)),
			legend.group,
		),
		graph,
	);
}

/** @param {Explorer} explorer */
export function savePicture(explorer) {
	const text = new XMLSerializer().serializeToString(createPicture(explorer));
	const href = URL.createObjectURL(new Blob([text], { type: "image/svg+xml" }));

	html("a", { href, download: "flame.svg" }).click();
	/* Nothing tells when the browser has read it. */
	setTimeout(() => URL.revokeObjectURL(href), 60000);
}
