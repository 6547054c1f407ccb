// SPDX-License-Identifier: GPL-2.0-or-later
/* For the type checker alone: lets each module name the others' types without importing them. */

type About = import("./data.mjs").About;
type Comparison = import("./data.mjs").Comparison;
type Delay = import("./data.mjs").Delay;
type Frame = import("./data.mjs").Frame;
type Lost = import("./data.mjs").Lost;
type Pair = import("./data.mjs").Pair;
type Part = import("./data.mjs").Part;
type Profile = import("./data.mjs").Profile;
type Scene = import("./data.mjs").Scene;
type Side = import("./data.mjs").Side;
type Thread = import("./data.mjs").Thread;
type Times = import("./data.mjs").Times;
type Witness = import("./data.mjs").Witness;
type View = import("./address.mjs").View;
type Explorer = import("./explorer.mjs").Explorer;
type Graph = import("./graph.mjs").Graph;
type Lane = import("./lanes.mjs").Lane;
type Box = import("./layout.mjs").Box;
type Crowd = import("./layout.mjs").Crowd;
type Layout = import("./layout.mjs").Layout;
type Rank = import("./ranking.mjs").Rank;
type Sum = import("./ranking.mjs").Sum;
type Found = import("./search.mjs").Found;
type Samples = import("./selection.mjs").Samples;
type Branch = import("./tree.mjs").Branch;
type Tree = import("./tree.mjs").Tree;

/* Debian 12's TypeScript is older than this. */
declare const DecompressionStream: new (format: string) => TransformStream<Uint8Array, Uint8Array>;
