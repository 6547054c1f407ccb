// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * address.mjs PAGE SEED ROUNDS: random views of a page must come back from their addresses, and
 * damaged addresses must give either no view or one that can be drawn.
 */
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";

import { Address } from "../../user/view/flame/page/script/address.mjs";
import { isCalled, unpack } from "../../user/view/flame/page/script/data.mjs";
import { layOut } from "../../user/view/flame/page/script/layout.mjs";
import { select } from "../../user/view/flame/page/script/selection.mjs";
import { Tree, pathOf, zoomExists } from "../../user/view/flame/page/script/tree.mjs";
import * as words from "../../user/view/flame/page/script/words.mjs";

const PIECES = [..."&=%+-#:/~ 09é", "%00", "%C3", "-1", "9".repeat(30), "__proto__", "&part=0-0-0"];
const [page, seed, rounds] = process.argv.slice(2);
let state = Number(seed);

function below(limit) {
	state = (state * 48271) % 2147483647;
	return state % limit;
}

const pick = choices => choices[below(choices.length)];

function layOutView(profile, { range, filters, inverted, group, zoom, invertedZoom }) {
	const [own, other] = inverted ? [invertedZoom, zoom] : [zoom, invertedZoom];

	return layOut(new Tree(select(profile, range, filters), { inverted, group }, other), own, 1000);
}

function randomView(profile, opening) {
	const { about, scenes, frames } = profile;
	const group = below(about.groups.length + 1) - 1;
	const [zoom, invertedZoom] = [false, true].map(inverted =>
		pathOf(pick(layOutView(profile, { ...opening, group, inverted }).boxes).branch),
	);
	const slots = [0, 0].map(() => below(about.strip.edges.length - 1)).sort((a, b) => a - b);
	const chosen = below(frames.length);

	return {
		inverted: !below(2),
		group,
		zoom,
		invertedZoom,
		search: pick(frames).name.slice(0, below(20)) + pick(PIECES),
		range: below(2) ? slots : null,
		filters: about.groups.map((each, index) =>
			each.filters && !below(4) ? pick(scenes).members[index] : -1,
		),
		sort: pick(["self", "total", "name"]),
		reversed: !below(2),
		chosen: isCalled(profile, chosen) ? chosen : -1,
		part: about.delays && below(2) ? [0, 0, 0] : null,
	};
}

function damage(hash) {
	const at = 1 + below(hash.length);
	const middle = pick([pick(PIECES), "", hash.slice(1 + below(hash.length))]);

	return hash.slice(0, at) + middle + hash.slice(at + pick([0, 1, 10, hash.length]));
}

function checkDrawable(profile, view) {
	const layout = layOutView(profile, view);
	const { tree, zoomed } = layout;
	const said = [
		words.describeBranch(tree, zoomed.branch),
		words.describeWhole(tree.samples, view),
		...words.describeLimits(profile, view),
	];

	assert.doesNotMatch(said.join(), /undefined|NaN/);
	assert.ok(layout.boxes.every(box => box.x >= 0 && box.x + box.width < 1000.001));
}

async function main() {
	const scripts = readFileSync(page, "utf8").matchAll(/<script id=.*?>(.*?)<\/script>/gs);
	const [about, packed] = [...scripts].map(match => match[1]);
	const profile = await unpack(JSON.parse(about), packed);
	const address = new Address(profile);
	const parse = hash => address.parse(hash, view => zoomExists(profile, view));
	let refused = 0;

	for (let round = 0; round < Number(rounds); round++) {
		const view = randomView(profile, address.opening);
		const damaged = parse(damage(address.format(view)));

		assert.deepEqual(parse(address.format(view)), view);
		checkDrawable(profile, damaged ?? view);
		refused += !damaged;
	}
	console.log(refused);
}

main();
