// Writes docs/commands.md, llms.txt and the tables of docs/agents.md, for `npm run docs`.
import { fileURLToPath } from "node:url";
import { reference } from "../cli/surfaces/command/reference.ts";
import { withAgentTables } from "../evals/loop/agent_table.ts";
import { readBaseline } from "../evals/loop/baseline.ts";
import { llmsText } from "./llms.ts";

const at = (path: string): URL => new URL(`../${path}`, import.meta.url);
const read = (path: string): string => Deno.readTextFileSync(at(path));

Deno.writeTextFileSync(at("docs/commands.md"), await reference());
const baseline = readBaseline(fileURLToPath(at("evals/baseline.json")));
Deno.writeTextFileSync(at("docs/agents.md"), withAgentTables(read("docs/agents.md"), baseline));
Deno.writeTextFileSync(at("llms.txt"), llmsText(read("llms.txt"), read("README.md")));
