// SPDX-License-Identifier: GPL-2.0-or-later
//
// node trace_processor.js FOLDER TRACE
//
// Loads TRACE in the wasm build of Perfetto's trace_processor that lies in FOLDER. Then it answers
// each line of standard input, a JSON string of SQL, with a line of JSON: {rows} or {error}.
"use strict";

const fs = require("fs");
const path = require("path");
const readline = require("readline");
const vm = require("vm");

const [folder, trace] = process.argv.slice(2);
const APPEND = 1, FINISH = 2, QUERY = 3;
const INTEGER = 2, DOUBLE = 3, STRING = 4;

function varint(value) {
	const bytes = [];

	for (; value > 127; value >>>= 7)
		bytes.push(value & 127 | 128);
	return Buffer.from([...bytes, value]);
}

function field(number, value) {
	if (typeof value === "number")
		return Buffer.concat([varint(number << 3), varint(value)]);
	return Buffer.concat([varint(number << 3 | 2), varint(value.length), value]);
}

function readVarint(cursor) {
	for (let value = 0n, shift = 0n; ; shift += 7n) {
		const byte = cursor.bytes[cursor.at++];

		value |= BigInt(byte & 127) << shift;
		if (!(byte & 128))
			return value;
	}
}

/* The length-delimited fields of this number in each of the messages. */
function fields(messages, number) {
	const found = [];

	for (const bytes of messages) {
		for (const cursor = { bytes, at: 0 }; cursor.at < bytes.length;) {
			const tag = Number(readVarint(cursor)), size = Number(readVarint(cursor));

			if (tag === (number << 3 | 2))
				found.push(bytes.subarray(cursor.at, cursor.at + size));
			if ((tag & 7) === 2)
				cursor.at += size;
		}
	}
	return found;
}

/* As JSON text, since a double cannot hold every integer. */
function cells(batch) {
	const part = number => Buffer.concat(fields([batch], number));
	const integers = { bytes: part(2), at: 0 }, doubles = part(3);
	const strings = part(5).toString().split("\0");
	let nrDoubles = 0, nrStrings = 0;

	return Array.from(part(1), type =>
		type === INTEGER ? BigInt.asIntN(64, readVarint(integers)).toString() :
		type === DOUBLE ? JSON.stringify(doubles.readDoubleLE(8 * nrDoubles++)) :
		type === STRING ? JSON.stringify(strings[nrStrings++]) : "null");
}

/* The bundle expects to be a web worker. Returns a function that makes one call. */
async function startEngine() {
	const worker = {
		console: { log() {}, warn() {}, error: console.error, assert() {} },
		setTimeout, clearTimeout, performance, TextDecoder, Uint8Array, crypto: require("crypto"),
		location: { href: "" }, importScripts() {}, WorkerGlobalScope: class {},
		XMLHttpRequest: class {
			open() {}
			send() {
				this.response = fs.readFileSync(path.join(folder, "trace_processor.wasm"));
			}
		},
	};
	const replies = [], port = { postMessage: bytes => replies.push(bytes) };
	let sequence = 0;

	worker.self = worker;
	vm.runInNewContext(fs.readFileSync(path.join(folder, "engine_bundle.js"), "utf8"), worker);
	await new Promise(resolve => setTimeout(resolve, 50));
	worker.onmessage({ data: port });

	return (method, ...rest) => {
		port.onmessage({
			data: field(1, Buffer.concat([field(1, sequence++), field(2, method), ...rest])),
		});
		return fields([Buffer.concat(replies.splice(0))], 1);
	};
}

function answer(call, sql) {
	const results = fields(call(QUERY, field(103, field(1, Buffer.from(sql)))), 203);
	const error = fields(results, 2).join(""), width = fields(results, 1).length;
	const values = fields(results, 3).flatMap(cells), rows = [];

	for (let at = 0; at < values.length; at += width)
		rows.push(`[${values.slice(at, at + width)}]`);
	return error ? JSON.stringify({ error }) : `{"rows": [${rows}]}`;
}

async function main() {
	const call = await startEngine();
	const error = fields(fields(call(APPEND, field(101, fs.readFileSync(trace))), 201), 2).join("") ||
		fields(fields(call(FINISH), 212), 1).join("");

	for await (const line of readline.createInterface({ input: process.stdin }))
		console.log(error ? JSON.stringify({ error }) : answer(call, JSON.parse(line)));
}

main();
