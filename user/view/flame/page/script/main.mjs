// SPDX-License-Identifier: GPL-2.0-or-later
/* Puts the page together. */
import { Changes } from "./changes.mjs";
import { Controls } from "./controls.mjs";
import { unpack } from "./data.mjs";
import { Delays } from "./delays.mjs";
import { byId, html } from "./dom.mjs";
import { Explorer } from "./explorer.mjs";
import { Graph } from "./graph.mjs";
import { Status } from "./status.mjs";
import { Strip } from "./strip.mjs";
import { Table } from "./table.mjs";

/** @param {About} about */
function drawHeading({ title, caption, comparison, delays }) {
	document.title = byId("title").textContent = title;
	byId("caption").append(...caption.map(line => html("div", {}, line)));
	/* On a phone it would fill the screen. One run's losses are told again above the graph. */
	const showsCaption = !!comparison || matchMedia("(min-width: 861px)").matches;

	byId("heading").toggleAttribute("open", showsCaption);
	document.body.classList.toggle("differential", !!comparison);
	document.body.classList.toggle("has-lists", !!(comparison || delays));
	byId("lead").hidden = !comparison && !delays;
	byId("jump").textContent = comparison ? "List the changes" : "See the delays";
	byId("jump").onclick = () => {
		byId(comparison ? "changes" : "delays").focus({ preventScroll: true });
		byId(comparison ? "changes" : "delays").scrollIntoView();
	};
}

async function main() {
	/** @type {About} */
	const about = JSON.parse(byId("about").textContent ?? "");

	drawHeading(about);

	const explorer = new Explorer(await unpack(about, byId("packed").textContent ?? ""));
	const graph = new Graph(explorer);

	explorer.panels = [
		new Controls(explorer),
		new Status(explorer),
		...(about.strip.edges.length > 2 && explorer.profile.scenes.length
			? [new Strip(explorer)]
			: []),
		graph,
		new Table(explorer, graph),
		...(about.comparison ? [new Changes(explorer, about.comparison)] : []),
		...(about.delays ? [new Delays(explorer, about.delays)] : []),
	];
	explorer.followAddress();
	document.body.removeAttribute("aria-busy");
}

main().catch(error => {
	byId("notice").textContent =
		"This page cannot be read. It may be damaged, or the browser may be " +
		"from before 2023; fpstat flame -o FILE.svg makes a picture instead.";
	throw error;
});
