import fc from "fast-check";
import assert from "node:assert/strict";
import { parse } from "smol-toml";
import { awkwardText, holds } from "../../../tests/support/properties.ts";
import { withServer } from "./server_entry.ts";

const change = (text, entry) => withServer(text, { path: "config.toml", serversKey: "mcp_servers", entry });

Deno.test("in TOML, adding and removing the server gives back the file, whatever its path holds", () => {
  const piece = fc.constantFrom(
    "# note\n",
    "\n",
    "a = [\n  [1],\n]\n",
    '[b]\nc = """\n[d]\n"""\n',
    "[mcp_servers.agentgrid2]\n",
    "[[e]]\n",
  );
  holds(fc.property(fc.uniqueArray(piece), awkwardText, (pieces, command) => {
    const text = pieces.join("");
    const added = change(text, { command, args: ["mcp-serve"] });
    assert.equal(parse(added).mcp_servers.agentgrid.command, command);
    assert.equal(change(added, undefined), text);
  }));
});

Deno.test("an entry that is there is brought up to date, and keeps what the user added to it", () => {
  const text = '[mcp_servers."agentgrid"]\ncommand = "old"\nargs = [\n  "x",\n]\ntool_timeout_sec = 9 # mine\n' +
    "[mcp_servers.agentgrid.tools.a]\nb = 1\n\n# about z\n[z]\n";
  const updated = change(text, { command: "new", args: ["y"] });
  assert.equal(updated, text.replace('"old"', '"new"').replace('[\n  "x",\n]', '[ "y" ]'));
  assert.equal(change(updated, undefined), "# about z\n[z]\n");
});

Deno.test("servers in an inline table are refused rather than broken", () => {
  assert.throws(() => change("mcp_servers = { a = {} }\n", { command: "x" }), /cannot be edited safely/);
});
