// SPDX-License-Identifier: GPL-2.0-or-later
/* A difference in words: what grew, shrank, appeared and vanished, and what of that is noise. */
import { AFTER, BEFORE } from "./data.mjs";
import { button, byId, frameLabel, html, refill, rove } from "./dom.mjs";
import { onChange } from "./explorer.mjs";
import { createJudge } from "./noise.mjs";
import { rankMembers } from "./ranking.mjs";
import { changeOf } from "./selection.mjs";
import { showCalls } from "./table.mjs";
import { fixed, formatBare, formatShare, formatWeight } from "./words.mjs";

/**
 * @typedef {object} Change
 * @property {number} frame
 * @property {string} fate "" if it is just as it was
 * @property {string} measure which time that goes by, in words
 * @property {Pair} weights
 * @property {number} points
 * @property {boolean} isSignificant
 */

const FATES = ["grew", "shrank", "appeared", "vanished"];
const FIRST_CHANGES = 6;

/**
 * By a function's own time, unless only its total has news.
 * @param {Samples} samples @param {Rank} rank @param {(sum: Sum) => boolean} judge
 * @returns {Change}
 */
function changeOfRank(samples, { frame, self, total }, judge) {
	const isOnBoth = total.weights.every(Boolean);
	const isOwn = isOnBoth && (judge(self) || (!judge(total) && changeOf(samples, self.weights)));
	const sum = isOwn ? self : total;
	const points = changeOf(samples, sum.weights);
	const measure = samples.profile.frames[frame].group ? "" : isOwn ? " itself" : " with callees";
	let fate = total.weights[AFTER] ? "appeared" : "vanished";

	if (isOnBoth) fate = points > 0 ? "grew" : points < 0 ? "shrank" : "";
	return { frame, fate, measure, weights: sum.weights, points, isSignificant: judge(sum) };
}

/** @param {Samples} samples @param {Change} change */
function describeChange(samples, { fate, measure, weights, points }) {
	const { about } = samples.profile;
	const [before, after] = [BEFORE, AFTER].map(side => formatShare(samples, weights, side));

	if (fate === "appeared")
		return `appeared, with ${after} (${formatWeight(about, weights[AFTER])})`;
	if (fate === "vanished")
		return `vanished; it had ${before} (${formatWeight(about, weights[BEFORE], BEFORE)})`;
	return (
		`${fate} by ${fixed(Math.abs(points))} points${measure}, from ${before} to ${after} ` +
		`(${formatBare(about, weights[BEFORE], BEFORE)} → ${formatWeight(about, weights[AFTER])})`
	);
}

export class Changes {
	/** @param {Explorer} explorer @param {Comparison} comparison */
	constructor(explorer, comparison) {
		this.explorer = explorer;
		this.comparison = comparison;
		this.limit = FIRST_CHANGES;
		this.drawLists = onChange(this.drawLists.bind(this));

		byId("changes").hidden = false;
		byId("more-changes").onclick = () => {
			this.limit *= 5;
			this.draw();
		};
	}

	get canJudge() {
		return this.comparison.canJudge && this.explorer.samples.totals.every(Boolean);
	}

	/**
	 * A function leads to its callers, and a member to its part of the graph.
	 * @param {number} frame
	 */
	open(frame) {
		if (!this.explorer.profile.frames[frame].group) return showCalls(this.explorer, frame);
		this.explorer.change({ zoom: [frame], invertedZoom: [] });
		byId("graph").focus();
	}

	/** @param {Change} change */
	createItem(change) {
		const { explorer } = this;
		const frame = explorer.profile.frames[change.frame];
		const verdict = !this.canJudge
			? "not judged"
			: change.isSignificant
				? "beyond noise"
				: "within noise";

		return html(
			"li",
			{ class: change.isSignificant ? "significant" : "noise" },
			button(
				{ class: "name", "data-key": change.frame },
				() => this.open(change.frame),
				...frameLabel(frame),
			),
			html("em", {}, verdict),
			html("p", {}, describeChange(explorer.samples, change)),
		);
	}

	/** @param {string} fate @param {Change[]} all */
	createList(fate, all) {
		const changes = all
			.filter(change => change.fate === fate)
			.sort(
				(a, b) =>
					Number(b.isSignificant) - Number(a.isSignificant) ||
					Math.abs(b.points) - Math.abs(a.points),
			);

		return html(
			"div",
			{ id: fate },
			html("h3", {}, `${fate} `, html("small", {}, `${changes.length || "none"}`)),
			rove(
				html(
					"ul",
					{},
					...changes.slice(0, this.limit).map(change => this.createItem(change)),
				),
			),
		);
	}

	/** @param {number} changed @param {number} count @param {number} group */
	describeVerdict(changed, count, group) {
		const title = this.explorer.profile.about.groups[group]?.title ?? "function";

		if (this.canJudge)
			return `By ${title}, ${changed} of ${count} changed by more than sampling noise.`;
		return `Cannot judge sampling noise: ${
			this.comparison.canJudge
				? "these filters leave nothing of one run"
				: "the number of samples is unknown"
		}.`;
	}

	/** @param {Samples} samples @param {number} group @param {number} limit */
	drawLists(samples, group, limit) {
		const all = group < 0 ? this.explorer.functions : rankMembers(samples, group);
		const ranks = all.filter(rank => !samples.profile.frames[rank.frame].isUnjudged);
		const judge = createJudge(samples, all);
		const changes = ranks.map(rank => changeOfRank(samples, rank, judge));
		const changed = ranks.filter(rank => judge(rank.self) || judge(rank.total)).length;

		byId("verdict").textContent = byId("lead-text").textContent = this.describeVerdict(
			changed,
			ranks.length,
			group,
		);
		refill(
			byId("fates"),
			FATES.map(fate => this.createList(fate, changes)),
		);
		byId("more-changes").hidden = FATES.every(
			fate => changes.filter(change => change.fate === fate).length <= limit,
		);
	}

	draw() {
		this.drawLists(this.explorer.samples, this.explorer.view.group, this.limit);
	}
}
