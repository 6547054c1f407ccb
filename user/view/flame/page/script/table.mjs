// SPDX-License-Identifier: GPL-2.0-or-later
/* The table of functions, and the callers and callees of the one that is chosen. */
import { AFTER, BEFORE } from "./data.mjs";
import { button, byId, frameLabel, html, refill, rove } from "./dom.mjs";
import { onChange } from "./explorer.mjs";
import { compareNames } from "./layout.mjs";
import { createJudge } from "./noise.mjs";
import { emptyRank, rankCallees, rankCallers } from "./ranking.mjs";
import { describeFrame } from "./search.mjs";
import { changeOf } from "./selection.mjs";
import { findHeaviest, zoomKeyOf } from "./tree.mjs";
import { describeAmount, formatBare, formatPoints, formatShare } from "./words.mjs";

const PAGE_ROWS = 100;

/**
 * A share and its weight; or a change, and both weights.
 * @param {Samples} samples @param {Sum} sum
 */
function amountCell(samples, { weights }, mark = "") {
	const { about } = samples.profile;
	const after = formatBare(about, weights[AFTER]);
	const [main, detail] = about.comparison
		? [
				formatPoints(changeOf(samples, weights)) + mark,
				`${formatBare(about, weights[BEFORE], BEFORE)}→${after}`,
			]
		: [formatShare(samples, weights), after];

	return html("td", { class: "amount" }, html("b", {}, main), " ", html("small", {}, detail));
}

/** @param {Samples} samples @param {Rank[]} ranks @param {string} sort @param {boolean} reversed */
function sortRanks(samples, ranks, sort, reversed) {
	const { frames } = samples.profile;
	/** @type {(sum: Sum) => number} A plain profile's change is its share. */
	const size = sum => Math.abs(changeOf(samples, sum.weights));
	/** @type {(a: Sum, b: Sum) => number} */
	const falling = (a, b) => size(b) - size(a);
	/** @type {(a: Rank, b: Rank) => number} */
	const order = (a, b) =>
		(sort === "self" && falling(a.self, b.self)) ||
		(sort !== "name" && falling(a.total, b.total)) ||
		compareNames(frames[a.frame], frames[b.frame]);
	const sorted = [...ranks].sort(order);

	return reversed ? sorted.reverse() : sorted;
}

/**
 * For those who are elsewhere on the page, and would not see it change.
 * @param {Explorer} explorer @param {number} chosen
 */
export function showCalls(explorer, chosen) {
	explorer.change({ chosen });
	byId("chosen").focus();
}

export class Table {
	/** @param {Explorer} explorer @param {Graph} graph */
	constructor(explorer, graph) {
		this.explorer = explorer;
		this.graph = graph;
		this.limit = PAGE_ROWS;
		this.headings = [...byId("functions").querySelectorAll("th")];
		this.cached = {
			sort: onChange(sortRanks),
			rows: onChange(this.drawRows.bind(this)),
			chosen: onChange(this.drawChosen.bind(this)),
		};

		for (const heading of this.headings)
			heading.onclick = () => {
				const { sort = "" } = heading.dataset;
				const { view } = explorer;

				explorer.change({ sort, reversed: sort === view.sort && !view.reversed });
			};
		byId("more").onclick = () => {
			this.limit *= 3;
			this.draw();
		};
		byId("marks").hidden = !explorer.profile.about.comparison;
	}

	/** @param {number} frame @param {HTMLElement[]} cells */
	createRow(frame, ...cells) {
		const each = this.explorer.profile.frames[frame];
		const name = html(
			"button",
			{ class: "name", "data-key": frame, title: describeFrame(each) },
			...frameLabel(each),
		);
		const row = html("tr", {}, ...cells, html("td", {}, name));

		row.onclick = () => {
			this.explorer.change({ chosen: frame });
			byId("chosen").scrollIntoView({ block: "nearest" });
		};
		return row;
	}

	/** @param {Rank[]} sorted @param {?Found} found @param {number} limit */
	drawRows(sorted, found, limit) {
		const { samples, profile } = this.explorer;
		const isSignificant = createJudge(samples, sorted);
		const ranks = sorted.filter(rank => found?.frames?.[rank.frame] ?? true);
		/** @type {(rank: Rank, sum: Sum) => HTMLElement} */
		const cell = (rank, sum) =>
			amountCell(
				samples,
				sum,
				!profile.frames[rank.frame].isUnjudged && isSignificant(sum) ? "*" : "",
			);

		refill(
			byId("rows"),
			ranks
				.slice(0, limit)
				.map(rank =>
					this.createRow(rank.frame, cell(rank, rank.self), cell(rank, rank.total)),
				),
		);
		rove(byId("rows"));
		byId("count").textContent = found?.frames
			? `${ranks.length} of ${sorted.length} match`
			: `${sorted.length}`;
		byId("more").hidden = ranks.length <= limit;
	}

	/** @param {string} id @param {string} heading @param {Rank[]} ranks */
	createCalls(id, heading, ranks) {
		const rows = ranks
			.slice(0, PAGE_ROWS)
			.map(rank => this.createRow(rank.frame, amountCell(this.explorer.samples, rank.total)));
		const count =
			ranks.length > PAGE_ROWS
				? `the first ${PAGE_ROWS} of ${ranks.length}`
				: `${ranks.length || "none"}`;

		return [
			html("h3", {}, `${heading} `, html("small", {}, count)),
			html("table", { id }, rove(html("tbody", {}, ...rows))),
		];
	}

	/** @param {number} frame */
	showInGraph(frame) {
		const { samples, view } = this.explorer;
		const path = findHeaviest(samples, view, frame);

		if (!path)
			return this.explorer.change(
				{},
				{ notice: "No sample in this range and these filters holds that function." },
			);
		this.explorer.change({ zoom: [], invertedZoom: [], [zoomKeyOf(view)]: path });
		this.graph.element.focus();
		this.graph.reveal();
	}

	/** @param {Rank[]} ranks @param {number} frame */
	drawChosen(ranks, frame) {
		const { explorer } = this;
		const { samples, profile } = explorer;
		const pane = byId("chosen");

		if (frame < 0 && pane.contains(document.activeElement)) byId("rows").focus();
		pane.hidden = frame < 0;
		if (frame < 0) return pane.replaceChildren();

		const rank = ranks.find(each => each.frame === frame) ?? emptyRank(frame);
		const self = describeAmount(samples, rank.self.weights);
		const total = describeAmount(samples, rank.total.weights);

		refill(pane, [
			html(
				"header",
				{},
				html("h2", {}, ...frameLabel(profile.frames[frame])),
				button({ "data-key": "show" }, () => this.showInGraph(frame), "Show in graph"),
				button({ "aria-label": "Close" }, () => explorer.change({ chosen: -1 }), "×"),
			),
			html("p", {}, profile.frames[frame].isBoundary ? "" : `Self ${self}; total ${total}`),
			...this.createCalls("callers", "Callers", rankCallers(samples, frame)),
			...this.createCalls("callees", "Callees", rankCallees(samples, frame)),
		]);
		pane.scrollTop = 0;
	}

	draw() {
		const { samples, functions, found, view } = this.explorer;
		const order = (view.sort === "name") !== view.reversed ? "ascending" : "descending";

		for (const heading of this.headings)
			heading.setAttribute("aria-sort", heading.dataset.sort === view.sort ? order : "none");
		this.cached.rows(
			this.cached.sort(samples, functions, view.sort, view.reversed),
			found,
			this.limit,
		);
		byId("rows").querySelector("[aria-current]")?.removeAttribute("aria-current");
		byId("rows")
			.querySelector(`[data-key="${view.chosen}"]`)
			?.setAttribute("aria-current", "true");
		this.cached.chosen(functions, view.chosen);
	}
}
