// SPDX-License-Identifier: GPL-2.0-or-later
//
// frames: a name, module, shade and colour each.
// calls:  pairs of a caller and a frame. Calls count from 1, and caller 0 is the root.
// cells:  triples of an innermost call, a time slot and a weight. Call 0 is for losses. A
//         differential graph has no time: slot 0 is after, and slot 1 before.
//
// Names are untrusted, and reach the document only as textContent.
"use strict";

const $ = id => document.getElementById(id);
const { about, frames, calls, cells } = JSON.parse($("data").textContent);
/* In the order of enum shade. */
const [KERNEL, , USER, MASKED, HARDIRQ, , , OTHER, GREW, SAME, SHRANK] = about.shades;
const ROOT = { name: "all", shade: about.shades.indexOf(OTHER), colour: OTHER.colour };
const ROW = 18, NARROWEST = 0.5;
const HINT = "Click a frame to zoom. Shares are of all that the caption counts.";
const differential = about.totalBefore > 0;

const view = {
	inverted: about.inverted,
	range: null, /* the first and last slot */
	zoom: [], /* the frames from the root's child down to the one that fills the width */
	found: null, /* the frames that match the search */
	tree: null,
};

const callerOf = call => calls[2 * call - 2];
const frameOf = call => frames[calls[2 * call - 1]];
const shadeOf = frame => about.shades[frame.shade];
const css = colour => "#" + colour.toString(16).padStart(6, "0");
const inRange = slot => !view.range || (slot >= view.range[0] && slot <= view.range[1]);

function add(parent, tag, properties = {}) {
	return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

function forEachCell(visit) {
	for (let i = 0; i < cells.length; i += 3)
		visit(cells[i], cells[i + 1], cells[i + 2]);
}

/* Innermost first. */
function stackOf(call) {
	const stack = [];

	for (; call; call = callerOf(call))
		stack.push(frameOf(call));
	return stack;
}

/* The tree */

function createNode(frame, parent) {
	return { frame, parent, children: new Map(), weight: 0, before: 0, self: 0, masked: 0 };
}

function addStack(root, call, { weight, before }) {
	const stack = stackOf(call), masked = shadeOf(stack[0]) === MASKED;
	let node = root;

	for (const frame of view.inverted ? stack : stack.reverse()) {
		if (!node.children.has(frame))
			node.children.set(frame, createNode(frame, node));
		node = node.children.get(frame);
	}
	for (node.self += weight; node; node = node.parent) {
		node.weight += weight;
		node.before += before;
		node.masked += masked ? weight : 0;
	}
}

function buildTree() {
	const root = createNode(ROOT, null), sums = new Map();

	forEachCell((call, slot, weight) => {
		if (!call || !inRange(slot))
			return;
		if (!sums.has(call))
			sums.set(call, { weight: 0, before: 0 });
		sums.get(call)[differential && slot ? "before" : "weight"] += weight;
	});
	sums.forEach((sum, call) => addStack(root, call, sum));
	return root;
}

/* A range's total, unlike the profile's, leaves out idle time that is not drawn. */
const shareOf = weight => 100 * weight / ((view.range ? view.tree.weight : about.total) || 1);
const shareBefore = node => differential ? 100 * node.before / about.totalBefore : 0;
const sizeOf = node => shareOf(node.weight) + shareBefore(node);
const changeOf = node => shareOf(node.weight) - shareBefore(node);

/* Text */

function formatWeight(weight) {
	if (about.unit !== "time")
		return `${weight} ${weight === 1 ? about.unit.slice(0, -1) : about.unit}`;

	const power = Math.min(3, Math.floor(Math.log10(weight || 1) / 3));

	return Number((weight / 1000 ** power).toPrecision(4)) + ["ns", "us", "ms", "s"][power];
}

const formatAmount = (weight, share = shareOf(weight)) =>
	`${formatWeight(weight)}, ${share.toFixed(2)}%`;

function formatSlot(slot) {
	const time = (about.firstSlot + slot) * about.slotLength;

	return about.unit === "instructions" ? `${time}` : `${time / 1e9}s`;
}

function describe(node) {
	const { name, module } = node.frame, change = changeOf(node);
	let text = `${name}${module ? ` [${module}]` : ""}: `;

	if (differential)
		return `${text}${formatAmount(node.before, shareBefore(node))} → ` +
			`${formatAmount(node.weight)}; ${change < 0 ? "" : "+"}${change.toFixed(2)} points`;
	text += formatAmount(node.weight);
	if (node.self && !view.inverted)
		text += `; self ${formatAmount(node.self)}`;
	if (node.masked)
		text += `; interrupts off ${formatAmount(node.masked)}`;
	return text;
}

/* The graph */

function colourOfChange(change) {
	const part = Math.round(100 * Math.sqrt(Math.abs(change)));

	return `color-mix(in srgb, ${css((change > 0 ? GREW : SHRANK).colour)} ${part}%, ${css(SAME.colour)})`;
}

const byName = (a, b) => (a.frame.name > b.frame.name) - (a.frame.name < b.frame.name);
const bySize = (a, b) => sizeOf(b) - sizeOf(a) || byName(a, b);

/* The boxes that are wide enough to see, in parts of the whole width. */
function layOut() {
	const boxes = [{ node: view.tree, x: 0, width: 1, row: 0 }];
	const narrowest = NARROWEST / $("graph").clientWidth;

	for (const box of boxes) {
		const zoomed = box.node.children.get(view.zoom[box.row]), row = box.row + 1;
		let x = box.x;

		if (zoomed && box.row === boxes.length - 1 && (!box.row || box.zoomed)) {
			box.above = true;
			boxes.push({ node: zoomed, x, width: 1, row, zoomed: true });
			continue;
		}
		for (const node of [...box.node.children.values()].sort(view.inverted ? bySize : byName)) {
			const width = box.width * sizeOf(node) / sizeOf(box.node);

			if (width >= narrowest)
				boxes.push({ node, x, width, row });
			x += width;
		}
	}
	return boxes;
}

function drawGraph() {
	const boxes = layOut(), graph = $("graph"), pixels = graph.clientWidth;
	const greatest = boxes.reduce((most, box) => Math.max(most, Math.abs(changeOf(box.node))), 0);

	graph.replaceChildren();
	graph.style.height = `${ROW * (boxes.at(-1).row + 1)}px`;
	graph.classList.toggle("searching", !!view.found);
	for (const { node, x, width, row, above } of boxes) {
		const textContent = width * pixels > 24 ? node.frame.name : "";
		const element = add(graph, "div", { className: "frame", textContent, node });

		Object.assign(element.style, {
			left: `${100 * x}%`,
			width: `${100 * width}%`,
			top: `${ROW * row}px`,
			backgroundColor: differential ? colourOfChange(changeOf(node) / (greatest || 1)) :
				css(node.frame.colour),
		});
		element.classList.toggle("above", !!above);
		element.classList.toggle("masked", shadeOf(node.frame) === MASKED);
		element.classList.toggle("vanished", differential && !node.weight);
		element.classList.toggle("match", !!view.found?.has(node.frame));
	}
}

/* A stack counts once, however many of its frames match. */
function drawMatches() {
	const pending = view.found ? [view.tree] : [];
	let weight = 0;

	for (const node of pending) {
		if (view.found.has(node.frame))
			weight += node.weight;
		else
			node.children.forEach(child => pending.push(child));
	}
	$("matches").textContent = view.found ? `Matched ${formatAmount(weight)}` : "";
}

function drawLegend() {
	const used = new Set(differential ? [GREW, SAME, SHRANK] : frames.map(shadeOf));

	for (const { label, colour } of about.shades.filter(shade => shade.label && used.has(shade))) {
		const item = add($("legend"), "span");

		add(item, "i").style.background = css(colour);
		item.append(label);
	}
	if (differential)
		add($("legend"), "span", { textContent: "dashed: vanished" });
}

/* The strip of time */

function drawStrip() {
	const layers = [USER, HARDIRQ, MASKED, KERNEL];
	const layerOf = shade => layers.indexOf(layers.includes(shade) ? shade : KERNEL);
	const slots = Array.from({ length: about.slots }, () => ({ lost: 0, weights: layers.map(() => 0) }));

	forEachCell((call, slot, weight) => {
		if (call)
			slots[slot].weights[layerOf(shadeOf(frameOf(call)))] += weight;
		else
			slots[slot].lost += weight;
	});

	const tallest = Math.max(1, ...slots.map(slot => slot.weights.reduce((a, b) => a + b)));

	for (const { lost, weights } of slots) {
		const column = add($("strip"), "div", lost ? { className: "slot lost", title: `${lost} lost` } :
			{ className: "slot" });

		weights.forEach((weight, layer) => Object.assign(add(column, "div").style, {
			height: `${90 * weight / tallest}%`,
			background: css(layers[layer].colour),
		}));
	}
	$("start").textContent = formatSlot(0);
	$("end").textContent = formatSlot(about.slots);
}

function drawRange() {
	const [first, last] = view.range ?? [];

	[...$("strip").children].forEach((column, slot) => column.classList.toggle("outside", !inRange(slot)));
	$("range").textContent = view.range ? `${formatSlot(first)} to ${formatSlot(last + 1)}` :
		"Drag to select a range";
}

function selectRange(down) {
	const strip = $("strip"), bounds = strip.getBoundingClientRect();
	const slotAt = event => Math.max(0, Math.min(about.slots - 1,
		Math.floor(about.slots * (event.clientX - bounds.left) / bounds.width)));
	const extend = event => {
		view.range = [slotAt(down), slotAt(event)].sort((a, b) => a - b);
		drawRange();
	};

	strip.setPointerCapture(down.pointerId);
	strip.onpointermove = extend;
	strip.onlostpointercapture = () => {
		strip.onpointermove = null;
		rebuild();
	};
	extend(down);
}

/* What the user does */

function redraw() {
	drawGraph();
	drawMatches();
	$("details").textContent = view.range ? "Shares are of the stacks in the range." : HINT;
}

function rebuild() {
	view.tree = buildTree();
	$("invert").setAttribute("aria-pressed", view.inverted);
	drawRange();
	redraw();
}

function zoomTo(node) {
	for (view.zoom = []; node.parent; node = node.parent)
		view.zoom.unshift(node.frame);
	redraw();
}

/* Text that is part of a name, such as "[irqs-off]", is no regular expression. */
function findFrames(text) {
	const literal = frames.filter(frame => frame.name.includes(text) || frame.module === text);

	try {
		const pattern = new RegExp(text, "i");

		return literal.length ? literal : frames.filter(frame => pattern.test(frame.name));
	} catch {
		return literal;
	}
}

function search() {
	view.found = $("search").value ? new Set(findFrames($("search").value)) : null;
	redraw();
}

function invert() {
	Object.assign(view, { inverted: !view.inverted, zoom: [] });
	rebuild();
}

function reset() {
	Object.assign(view, { range: null, zoom: [], found: null });
	$("search").value = "";
	$("search").blur();
	rebuild();
}

function pressKey(event) {
	const action = { Escape: reset, i: invert, "/": () => $("search").focus() }[event.key];
	const typing = event.target === $("search") && event.key !== "Escape";

	if (action && !typing && !event.ctrlKey && !event.metaKey) {
		event.preventDefault();
		action();
	}
}

document.title = document.querySelector("h1").textContent = about.title;
about.caption.forEach(textContent => add($("caption"), "div", { textContent }));
$("time").hidden = about.slots < 2;
if (about.slots > 1)
	drawStrip();
drawLegend();
rebuild();

$("graph").onclick = ({ target }) => target.node && zoomTo(target.node);
$("graph").onmouseover = ({ target }) => {
	if (target.node)
		$("details").textContent = target.title = describe(target.node);
};
$("strip").onpointerdown = selectRange;
$("search").oninput = search;
$("invert").onclick = invert;
$("reset").onclick = reset;
document.onkeydown = pressKey;
window.onresize = drawGraph;
