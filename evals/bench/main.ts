// Prints each figure beside its target. Name some benchmarks to run only those. It needs Linux, and a quiet machine.
import * as agents from "./agents.ts";
import * as board from "./board.ts";
import * as discussions from "./discussions.ts";
import * as dispatch from "./dispatch.ts";
import * as firstLoad from "./first_load.ts";
import * as grid from "./grid.ts";
import * as growth from "./growth.ts";
import * as hosts from "./hosts.ts";
import { print } from "./measure.ts";
import * as memory from "./memory.ts";
import * as network from "./network.ts";
import * as pools from "./pools.ts";
import * as review from "./review.ts";
import * as web from "./web.ts";
import * as webRun from "./web_run.ts";
import * as worktrees from "./worktrees.ts";

const benchmarks = {
  ...grid,
  ...agents,
  ...memory,
  ...worktrees,
  ...discussions,
  ...board,
  ...dispatch,
  ...web,
  ...webRun,
  ...firstLoad,
  ...review,
  ...growth,
  ...hosts,
  ...pools,
  ...network,
};
const unknown = Deno.args.filter((name) => !(name in benchmarks));
if (unknown.length > 0) print(`No benchmark ${unknown.join(", ")}. There are: ${Object.keys(benchmarks).join(", ")}`);
else for (const name of Deno.args.length > 0 ? Deno.args : Object.keys(benchmarks)) await benchmarks[name]();
Deno.exit(unknown.length > 0 ? 2 : 0);
