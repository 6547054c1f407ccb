// SPDX-License-Identifier: GPL-2.0-or-later
/* The search box, menus, buttons and keys. */
import { MAX_SEARCH } from "./address.mjs";
import { fullNameOf } from "./data.mjs";
import { byId, html, inputById } from "./dom.mjs";
import { savePicture } from "./picture.mjs";
import { rankMembers } from "./ranking.mjs";

/**
 * Heaviest first; but CPUs in order, and idle ones too.
 * @param {Samples} all @param {number} group
 */
function membersOnOffer(all, group) {
	const { about, scenes } = all.profile;

	if (about.groups[group].name !== "cpu") return rankMembers(all, group).map(rank => rank.frame);
	return [
		...new Set([...scenes].sort((a, b) => a.cpu - b.cpu).map(scene => scene.members[group])),
	];
}

/** @param {Profile} profile @param {number} group */
const hasChoice = ({ scenes }, group) =>
	scenes.some(scene => scene.members[group] !== scenes[0].members[group]);

export class Controls {
	/** @param {Explorer} explorer */
	constructor(explorer) {
		const { about } = explorer.profile;
		/* The address has not been read yet, so nothing narrows these. */
		const all = explorer.samples;

		this.explorer = explorer;
		this.search = inputById("search");
		this.help = /** @type {HTMLDialogElement} */ (byId("help"));
		this.filters = about.groups.map((group, index) =>
			group.filters && hasChoice(explorer.profile, index)
				? this.createFilter(all, index)
				: null,
		);

		byId("group").append(
			html("option", { value: -1 }, "nothing"),
			...about.groups.map((group, value) => html("option", { value }, group.title)),
		);
		byId("grouping").hidden = !about.groups.length;
		byId("open-filters").hidden = !this.filters.some(Boolean);
		this.search.maxLength = MAX_SEARCH;
		this.search.oninput = () =>
			explorer.change({ search: this.search.value }, { gesture: "type" });
		byId("group").onchange = () => this.regroup(Number(inputById("group").value));
		byId("open-filters").onclick = () => this.toggleFilters();
		byId("invert").onclick = () => this.invert();
		byId("reset").onclick = () => this.reset();
		byId("save").onclick = () => savePicture(explorer);
		byId("open-help").onclick = () => this.help.showModal();
		document.onkeydown = event => this.press(event);
	}

	/** @param {Samples} all @param {number} group */
	createFilter(all, group) {
		const { about, frames } = all.profile;
		const { name, title } = about.groups[group];
		const menu = html("select", { id: `only-${name}` }, html("option", { value: -1 }, "all"));

		for (const value of membersOnOffer(all, group))
			menu.append(
				html("option", { value, title: fullNameOf(frames[value]) }, frames[value].name),
			);
		menu.onchange = () => this.explorer.filter(group, Number(menu.value));
		byId("filters").append(html("label", {}, `${title} `, menu));
		return menu;
	}

	/** On a narrow screen they are folded away. */
	toggleFilters() {
		const isOpen = byId("filters").classList.toggle("open");

		byId("open-filters").setAttribute("aria-expanded", `${isOpen}`);
	}

	invert() {
		this.explorer.change({ inverted: !this.explorer.view.inverted });
	}

	reset() {
		this.explorer.change(this.explorer.address.opening);
	}

	/** @param {number} group */
	regroup(group) {
		const { zoom, invertedZoom } = this.explorer.view;
		const notice =
			zoom.length || invertedZoom.length
				? "Another group has other frames, so the zoom has ended."
				: "";

		this.explorer.change({ group, zoom: [], invertedZoom: [] }, { notice });
	}

	/**
	 * In the search box, Esc clears it alone, and both it and Enter go on to the graph.
	 * @param {KeyboardEvent} event
	 */
	pressInSearch(event) {
		if (event.isComposing || (event.key !== "Escape" && event.key !== "Enter")) return;
		event.preventDefault();
		if (event.key === "Escape") this.explorer.change({ search: "" });
		byId("graph").focus();
	}

	/** @param {KeyboardEvent} event */
	press(event) {
		/** @type {Record<string, () => void>} */
		const actions = {
			"/": () => this.search.select(),
			"?": () => this.help.showModal(),
			g: () => byId("graph").focus(),
			t: () => byId("rows").querySelector("button")?.focus(),
			i: () => this.invert(),
			Escape: () => this.reset(),
		};

		if (event.target === this.search) return this.pressInSearch(event);
		if (this.help.open || event.target instanceof HTMLSelectElement) return;
		if (!actions[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
		event.preventDefault();
		if (event.key === "/") this.search.focus();
		actions[event.key]();
	}

	draw() {
		const { view } = this.explorer;

		if (this.search.value !== view.search) this.search.value = view.search;
		inputById("group").value = `${view.group}`;
		this.filters.forEach((menu, group) => menu && (menu.value = `${view.filters[group]}`));
		byId("invert").setAttribute("aria-pressed", `${view.inverted}`);
	}
}
