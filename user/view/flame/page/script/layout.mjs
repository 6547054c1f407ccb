// SPDX-License-Identifier: GPL-2.0-or-later
/* Where each frame of the graph stands. */

/**
 * @typedef {object} Box
 * @property {Branch} branch
 * @property {number} x in pixels
 * @property {number} width
 * @property {boolean} isAbove it leads to the zoomed frame, and its width means nothing
 */

/**
 * The children of one box that are too narrow to draw, which stand together after the others.
 * @typedef {{branches: Branch[], depth: number, x: number, width: number}} Crowd
 * @typedef {{tree: Tree, boxes: Box[], zoomed: Box, crowds: Crowd[], width: number,
 *            rowCount: number}} Layout boxes come row by row, from the left
 */

const NARROWEST = 1;

/** @param {Frame} a @param {Frame} b */
export const compareNames = (a, b) => Number(a.name > b.name) - Number(a.name < b.name);

/** @param {Layout} layout @param {Box} parent */
function layOutChildren({ tree, boxes, crowds }, parent) {
	const { frames } = tree.samples.profile;
	const scale = parent.width / tree.sizeOf(parent.branch);
	/** @type {Box[]} */
	const wide = [];
	/** @type {Crowd} */
	const crowd = { branches: [], depth: parent.branch.depth + 1, x: parent.x, width: 0 };

	for (const branch of tree.childrenOf(parent.branch)) {
		const width = scale * tree.sizeOf(branch);

		if (width >= NARROWEST) {
			wide.push({ branch, x: 0, width, isAbove: false });
		} else {
			crowd.branches.push(branch);
			crowd.width += width;
		}
	}
	wide.sort(
		(a, b) =>
			(tree.direction.inverted && b.width - a.width) ||
			compareNames(frames[a.branch.frame], frames[b.branch.frame]),
	);
	for (const box of wide) {
		box.x = crowd.x;
		crowd.x += box.width;
		boxes.push(box);
	}
	if (crowd.width >= NARROWEST) crowds.push(crowd);
}

/** @param {Tree} tree @param {number[]} zoom @param {number} width @returns {Layout} */
export function layOut(tree, zoom, width) {
	const boxes = tree
		.follow(zoom)
		.map(branch => ({ branch, x: 0, width, isAbove: branch.depth < zoom.length }));
	/** @type {Layout} */
	const layout = { tree, boxes, zoomed: boxes[zoom.length], crowds: [], width, rowCount: 0 };

	for (let i = zoom.length; i < boxes.length; i++) layOutChildren(layout, boxes[i]);
	layout.rowCount =
		1 + Math.max(boxes[boxes.length - 1].branch.depth, layout.crowds.at(-1)?.depth ?? 0);
	return layout;
}
