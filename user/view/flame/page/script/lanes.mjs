// SPDX-License-Identifier: GPL-2.0-or-later
/* What each CPU did in each slot of time, in the graph's colours. */
import { SHADE, isMasked, sceneOf, stackOf } from "./data.mjs";
import { cssColour, svg } from "./dom.mjs";
import { cpuGroupOf, passScenes } from "./selection.mjs";

/**
 * @typedef {object} Lane
 * @property {number} cpu or -1
 * @property {number} member the CPU's frame, or -1
 * @property {Uint8Array} isSeen by slot: it was sampled, if only idle
 * @property {Float64Array[]} layers by shade, the weight in each slot
 * @property {Float64Array} busy their sum
 */

/** @param {Profile} profile @param {Scene} scene @returns {Lane} */
function createLane(profile, { cpu, members }) {
	const slots = profile.about.strip.edges.length - 1;

	return {
		cpu,
		member: members[cpuGroupOf(profile)] ?? -1,
		isSeen: new Uint8Array(slots),
		layers: profile.about.shades.map(() => new Float64Array(slots)),
		busy: new Float64Array(slots),
	};
}

/** @param {Profile} profile @param {number} row that is drawn */
function shadeOfRow(profile, row) {
	if (isMasked(profile, sceneOf(profile, row))) return SHADE.MASKED;
	return profile.frames[stackOf(profile, row)[profile.depth[row] - 1]].shade;
}

/**
 * Under all filters but the CPU's, whose other lanes are only dimmed.
 * @param {Profile} profile @param {number[]} filters
 */
export function fillLanes(profile, filters) {
	const { cellStart, slot, weight } = profile;
	const others = filters.map((member, group) => (group === cpuGroupOf(profile) ? -1 : member));
	const passes = passScenes(profile, others);
	/** @type {Lane[]} by CPU, from -1 */
	const lanes = [];

	for (let row = 0; row < profile.side.length; row++) {
		const scene = sceneOf(profile, row);
		const lane = lanes[scene.cpu + 1] ?? (lanes[scene.cpu + 1] = createLane(profile, scene));
		const isShown = scene.isDrawn && passes[profile.scene[row]];
		const layer = isShown ? lane.layers[shadeOfRow(profile, row)] : null;

		for (let cell = cellStart[row]; cell < cellStart[row + 1]; cell++) {
			lane.isSeen[slot[cell]] = 1;
			if (!layer) continue;
			layer[slot[cell]] += weight[cell];
			lane.busy[slot[cell]] += weight[cell];
		}
	}
	return lanes.filter(Boolean);
}

/**
 * The weight that fills a lane: a CPU that was never idle, or failing that the most that any had.
 * @param {Profile} profile @param {number[]} filters @param {Lane[]} lanes
 */
export function fullLane({ about, scenes }, filters, lanes) {
	const hosts = about.groups.findIndex(group => group.name === "host");
	const boardsInLane =
		filters[hosts] === -1 ? new Set(scenes.map(scene => scene.members[hosts])).size : 1;

	if (about.strip.capacity && lanes[0].cpu >= 0) return about.strip.capacity * boardsInLane;
	return Math.max(1, ...lanes.map(lane => Math.max(...lane.busy)));
}

/**
 * One slot wide, in a lane whose height is 1.
 * @param {number} slot @param {number} from @param {number} to
 */
const column = (slot, from, to) => `M${slot} ${(1 - from).toFixed(3)}h1V${(1 - to).toFixed(3)}h-1z`;

/**
 * A slot in which a sampler should have ticked, and did not, stays bare.
 * @param {About} about @param {Lane} lane @param {number} full
 */
export function paintLane({ strip, shades, losses }, { cpu, isSeen, layers, busy }, full) {
	const chart = svg("svg", { viewBox: `0 0 ${busy.length} 1`, preserveAspectRatio: "none" });
	const seen = Array.from(isSeen, (is, slot) =>
		is || !strip.capacity ? column(slot, 0, 1) : "",
	);
	const lost = losses.filter(loss => loss.cpu === cpu && loss.ticks + loss.records);
	/* One long wait would otherwise hide all the others. */
	const least = strip.capacity ? 0 : 0.1;
	const floors = new Float64Array(busy.length);

	chart.append(svg("path", { class: "seen", d: seen.join("") }));
	for (const [shade, layer] of layers.entries()) {
		let d = "";

		for (const [slot, weight] of layer.entries()) {
			const floor = floors[slot];

			if (!weight) continue;
			floors[slot] += (weight / busy[slot]) * Math.min(1, Math.max(least, busy[slot] / full));
			d += column(slot, floor, floors[slot]);
		}
		chart.append(svg("path", { d, fill: cssColour(shades[shade].colour) }));
	}
	chart.append(svg("path", { class: "lost", d: lost.map(loss => `M${loss.slot} 0h1`).join("") }));
	return chart;
}
