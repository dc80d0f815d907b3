// Every view, in each browser and at each size, is checked by axe-core in light and in dark.
import assert from "node:assert/strict";
import { AGENT, declare } from "../support/scripted_agents.ts";
import { browserTest, DESK, openPage, PHONE } from "../support/browser.ts";
import { openGrid } from "../support/programs.ts";
import { makeRepository, put } from "../support/repository.ts";
import { serve } from "../support/web.ts";
import { World } from "../support/world.ts";

const REPLY = `## The export is in

It streams the rows, so a large table needs **no more memory** than a small one. See \`toCsv\`:

\`\`\`ts
// A field with a comma or a quote is quoted.
export const toCsv = (rows: string[][]) => rows.map((row) => row.map(quote).join(",")).join("\\n");
\`\`\`

| Rows | Time |
| - | - |
| 1,000 | 4 ms |

- [x] Quoting, as in [RFC 4180](https://www.rfc-editor.org/rfc/rfc4180)
- [ ] A download button`;

async function prepare(world) {
  declare(world, { bot: AGENT });
  await makeRepository(world);
  const agent = await world.json(["new", "-a", "bot", "-n", "csv-export"]);
  await world.json(["send", agent.id, `say ${JSON.stringify([REPLY])}`, "--wait"]);
  put(agent.worktree, { "csv.ts": '// Quotes a field.\nexport const quote = (text: string) => `"${text}"`;\n' });
  await openGrid(world, "1x1", "bot", "--name", "a-second-grid-with-a-long-name");
  await world.attempt(["send", "Agent 1", "run npm test", "--wait", "--grid", "a-second-grid-with-a-long-name"]);
  await world.json(["task", "add", "Add a download button"]);
  await world.json(["mail", "send", "user", "The schema has changed."]);
  return agent;
}

for (const browser of ["chromium", "firefox"]) {
  for (const [size, options] of Object.entries({ desk: DESK, phone: PHONE })) {
    browserTest(`${browser}, ${size}: no view has a serious flaw, or is too wide`, async () => {
      await using world = new World();
      const { id } = await prepare(world);
      await using server = await serve(world);
      await using page = await openPage(world, server, { browser, ...options });
      const stops = {
        "inbox": "npm test",
        [`agent/${id}`]: "The export is in",
        "devices": "None yet",
        "runs/new": "When work passes",
        "terminals": "A download button",
        "changes": "csv-export in",
        [`changes/${id}`]: "Quotes a field",
        "board": "Add a download button",
        "projects": "In no epic",
        "messages": "Mail, chat and events",
      };
      await page.getByRole("article").nth(1).waitFor();
      for (const card of await page.getByRole("article").all()) {
        const { x, width } = await card.boundingBox();
        assert(x + width <= options.viewport.width, "no card is off the screen");
      }
      for (const [address, text] of Object.entries(stops)) {
        await page.visit(address);
        await page.locator("main").getByText(text).first().waitFor();
        await page.audit(address.split("/")[0]);
      }
    }, browser);
  }
}
