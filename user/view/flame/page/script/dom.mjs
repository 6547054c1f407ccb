// SPDX-License-Identifier: GPL-2.0-or-later
/* Making and replacing elements. Names are untrusted, and reach the document only as text nodes. */

/** @typedef {Record<string, string | number>} Attributes */

/**
 * @template {Element} T
 * @param {T} element @param {Attributes} attributes @param {(Node | string)[]} children
 */
function fillElement(element, attributes, children) {
	for (const name in attributes) element.setAttribute(name, `${attributes[name]}`);
	element.append(...children);
	return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag @param {Attributes} attributes @param {(Node | string)[]} children
 */
export const html = (tag, attributes = {}, ...children) =>
	fillElement(document.createElement(tag), attributes, children);

/**
 * @template {keyof SVGElementTagNameMap} K
 * @param {K} tag @param {Attributes} attributes @param {(Node | string)[]} children
 */
export const svg = (tag, attributes = {}, ...children) =>
	fillElement(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/**
 * @param {Attributes} attributes
 * @param {() => void} onclick
 * @param {(Node | string)[]} children
 */
export const button = (attributes, onclick, ...children) =>
	Object.assign(html("button", attributes, ...children), { onclick });

/** @param {string} id */
export const byId = id => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {string} id */
export const inputById = id => /** @type {HTMLInputElement} */ (byId(id));

/** @param {number} colour */
export const cssColour = colour => `#${colour.toString(16).padStart(6, "0")}`;

/** @param {number} colour */
export const swatch = colour =>
	html("i", { class: "swatch", style: `background: ${cssColour(colour)}` });

/**
 * Its name, with its colour and its module.
 * @param {Frame} frame
 */
export const frameLabel = ({ name, module, colour }) => [
	swatch(colour),
	html("bdi", {}, name),
	...(module && module !== "kernel" ? [html("small", {}, ` [${module}]`)] : []),
];

/**
 * Replaces the children. If the focus was among them, it goes to the new one with the same
 * data-key, or else to the container.
 * @param {HTMLElement} container @param {(Node | string)[]} children
 */
export function refill(container, children) {
	const focused = container.contains(document.activeElement) ? document.activeElement : null;
	const key = focused?.getAttribute("data-key");

	container.replaceChildren(...children);
	if (focused)
		(
			[...container.querySelectorAll("button")].find(each => each.dataset.key === key) ??
			container
		).focus();
}

/**
 * Makes a long list of buttons one stop for Tab, with the arrows to move in it.
 * @param {HTMLElement} list
 */
export function rove(list) {
	const buttons = [...list.querySelectorAll("button")];
	/** @param {?EventTarget} stop */
	const stopAt = stop =>
		buttons.forEach(each => {
			each.tabIndex = each === stop ? 0 : -1;
		});

	stopAt(buttons.find(each => each === document.activeElement) ?? buttons[0]);
	list.onkeydown = event => {
		const at = buttons.findIndex(each => each === event.target);
		/** @type {Record<string, number>} */
		const targets = { ArrowUp: at - 1, ArrowDown: at + 1, Home: 0, End: buttons.length - 1 };
		const next = buttons[targets[event.key]];

		if (next) {
			event.preventDefault();
			stopAt(next);
			next.focus();
		}
	};
	return list;
}
