import { openPage } from "../../tests/support/browser.ts";
import { serve } from "../../tests/support/web.ts";
import { World } from "../../tests/support/world.ts";
import { printFigure } from "./measure.ts";

const TARGET_KB = 300;

/** What the browser has taken from the network for this page, headers included, and how much that is unpacked. */
async function loadOf(page) {
  await page.getByRole("heading", { name: "Inbox" }).waitFor();
  return await page.evaluate(() => {
    const entries = performance.getEntries().filter((entry) => "transferSize" in entry);
    const total = (key) => Math.round(entries.reduce((sum, entry) => sum + entry[key], 0) / 1000);
    return { sent: total("transferSize"), whole: total("decodedBodySize") };
  });
}

export async function firstLoad() {
  await using world = new World();
  await using server = await serve(world);
  await using page = await openPage(world, server);
  const { sent, whole } = await loadOf(page);
  await page.reload();
  const again = await loadOf(page);
  const detail = `target ${TARGET_KB} KB; ${whole} KB unpacked, and ${again.sent} KB for a second load`;
  printFigure("web app, first load", `${sent} KB`, detail, sent < TARGET_KB);
}
