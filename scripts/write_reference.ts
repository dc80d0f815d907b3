// Writes docs/commands.md and llms.txt, for `npm run docs`.
import { reference } from "../cli/surfaces/command/reference.ts";
import { llmsText } from "./llms.ts";

const at = (path: string): URL => new URL(`../${path}`, import.meta.url);
const read = (path: string): string => Deno.readTextFileSync(at(path));

Deno.writeTextFileSync(at("docs/commands.md"), await reference());
Deno.writeTextFileSync(at("llms.txt"), llmsText(read("llms.txt"), read("README.md")));
