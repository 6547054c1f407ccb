// SPDX-License-Identifier: GPL-2.0-or-later
/* The worst delays as timelines, in which each part opens its culprit's stack. */
import { button, byId, frameLabel, html, refill, rove } from "./dom.mjs";
import { onChange } from "./explorer.mjs";
import { cpuGroupOf } from "./selection.mjs";
import { showCalls } from "./table.mjs";
import { fixed, formatCount, formatDuration } from "./words.mjs";

/** @param {Delay} delay @param {Part} part */
function describePart(delay, { ns, cause, culprit }) {
	const share = fixed((100 * ns) / (delay.ns || 1), 1);

	return `${formatDuration(ns)}, ${share}%: ${cause}${culprit}`;
}

export class Delays {
	/** @param {Explorer} explorer @param {NonNullable<About["delays"]>} delays */
	constructor(explorer, { threads, threadCount, voided }) {
		this.explorer = explorer;
		this.threads = threads;
		this.openPart = [0, 0, 0];
		this.drawThreads = onChange(this.drawThreads.bind(this));

		byId("delays").hidden = false;
		byId("lead-text").textContent = threads[0].summary;
		byId("delays-note").textContent =
			`The worst delays of ${formatCount(threads.length, "threads")}` +
			(threadCount > threads.length ? `, out of ${threadCount}; fpstat why lists all` : "") +
			". The range and the filters above do not narrow them." +
			(voided ? ` Lost records voided ${voided} more, and may hide others.` : "");
	}

	/** @param {Witness} witness */
	createStack({ heading, frames, isNearby }) {
		const { explorer } = this;
		const items = frames.map(frame =>
			html(
				"li",
				{},
				button(
					{ class: "name" },
					() => showCalls(explorer, frame),
					...frameLabel(explorer.profile.frames[frame]),
				),
			),
		);
		const note = isNearby
			? "No sample fell in it; this is from just before or after."
			: frames.length
				? ""
				: "No stack is known.";

		return html(
			"div",
			{ class: "stack" },
			html("h4", {}, heading),
			html("small", {}, note),
			rove(html("ol", {}, ...items)),
		);
	}

	/**
	 * Narrows the graph to the delay's time, on the culprit's CPU.
	 * @param {Delay} delay @param {Part} part
	 */
	showSamples(delay, part) {
		const { profile, address } = this.explorer;
		const cpuGroup = cpuGroupOf(profile);
		const scene = profile.scenes.find(each => each.cpu === (part.cpu ?? delay.cpu));
		const filters = address.opening.filters.map((none, group) =>
			group === cpuGroup && scene ? scene.members[group] : none,
		);

		this.explorer.change({
			range: [delay.firstSlot, delay.lastSlot],
			filters,
			zoom: [],
			invertedZoom: [],
		});
		byId("graph").focus();
	}

	/**
	 * @param {number[]} place a thread, a delay and a part
	 * @param {string} role tells the buttons for one part apart
	 * @param {string} text
	 */
	createPartButton(place, role, text) {
		const delay = this.threads[place[0]].worst[place[1]];
		const part = delay.parts[place[2]];

		return button(
			{
				class: `${role} cause-${part.cause}`,
				"data-key": `${role} ${place}`,
				"aria-label": describePart(delay, part),
				"aria-pressed": String(place.join() === this.openPart.join()),
				title: describePart(delay, part),
			},
			() => this.explorer.change({ part: place }),
			text,
		);
	}

	/**
	 * The parts lie end to end, as each first came.
	 * @param {number[]} place @param {Delay} delay @param {number} longestNs
	 */
	createTimeline(place, delay, longestNs) {
		const parts = [...delay.parts.entries()].sort(([, a], [, b]) => a.offsetNs - b.offsetNs);
		const timeline = html("div", { class: "timeline" });

		timeline.style.width = `${(100 * delay.ns) / (longestNs || 1)}%`;
		for (const [index, part] of parts) {
			const label = `${part.cause} ${formatDuration(part.ns)}`;
			const element = timeline.appendChild(
				this.createPartButton([...place, index], "part", label),
			);

			element.style.flexGrow = `${part.ns}`;
			element.tabIndex = index ? -1 : 0;
		}
		return timeline;
	}

	/**
	 * The list is for the parts that are too short to hit.
	 * @param {number[]} place @param {Delay} delay
	 */
	createCulprit(place, delay) {
		const part = delay.parts[this.openPart[2]];
		const list = delay.parts.map((each, index) =>
			html(
				"li",
				{},
				this.createPartButton([...place, index], "listed", describePart(delay, each)),
			),
		);
		const samples = button(
			{ "data-key": "samples" },
			() => this.showSamples(delay, part),
			"Show the samples of that time",
		);

		samples.hidden = byId("time").hidden;
		return html(
			"div",
			{ id: "culprit" },
			html(
				"div",
				{},
				html("h4", {}, "Parts, longest first"),
				rove(html("ul", {}, ...list)),
				samples,
			),
			...[...part.stacks, ...delay.stacks].map(witness => this.createStack(witness)),
		);
	}

	/** @param {number[]} place a thread and one of its delays */
	createDelay(place) {
		const { worst } = this.threads[place[0]];
		const delay = worst[place[1]];
		const when = ` late at ${delay.end} on cpu${delay.cpu}, ${delay.start}`;
		const element = html(
			"div",
			{ class: "delay" },
			html("p", {}, html("b", {}, formatDuration(delay.ns)), when),
			this.createTimeline(place, delay, worst[0].ns),
		);

		if (place.every((index, level) => index === this.openPart[level]))
			element.append(this.createCulprit(place, delay));
		return element;
	}

	/** @param {Thread} thread @param {number} index */
	createThread({ name, count, voided, summary, remedy, worst }, index) {
		const counts = formatCount(count, "delays") + (voided ? `, ${voided} voided` : "");

		return html(
			"article",
			{},
			html("h3", {}, html("bdi", {}, name), " ", html("small", {}, counts)),
			html("p", {}, `${summary} ${remedy ?? ""}`),
			...worst.map((_, rank) => this.createDelay([index, rank])),
		);
	}

	/** @param {?number[]} part */
	drawThreads(part) {
		this.openPart = part ?? [0, 0, 0];
		refill(
			byId("threads"),
			this.threads.map((thread, index) => this.createThread(thread, index)),
		);
	}

	draw() {
		this.drawThreads(this.explorer.view.part);
	}
}
