// The web app in a real browser.
import assert from "node:assert/strict";
import { chromium, firefox } from "playwright-core";
import { findProgram } from "../../cli/platform/files.ts";
import { REPOSITORY } from "./world.ts";

const find = (name) => findProgram(name, Deno.env.get("PATH"), "/");

export const BROWSERS = {
  chromium: Deno.env.get("AGENTGRID_TEST_BROWSER") ?? find("chromium"),
  firefox: find("firefox-esr") ?? find("firefox"),
};

export const DESK = { viewport: { width: 1440, height: 900 } };
export const PHONE = { viewport: { width: 390, height: 844 }, hasTouch: true };

/** What each page of the test that runs now read when it was closed. A wait that times out says nothing of that. */
const lastTexts = [];

async function withPageTexts(fn) {
  lastTexts.length = 0;
  try {
    await fn();
  } catch (error) {
    // Deno prints neither half of an error that was followed by another during disposal.
    const cause = error.suppressed ? new AggregateError([error.suppressed, error.error]) : error;
    throw new Error(["The test failed.", ...lastTexts].join("\nA page then read: "), { cause });
  }
}

export function browserTest(name, fn, browser = "chromium", { ignore = false } = {}) {
  const title = BROWSERS[browser] ? name : `${name} (skipped: install ${browser})`;
  const options = { ignore: ignore || !BROWSERS[browser], sanitizeOps: false, sanitizeResources: false };
  Deno.test(title, options, () => withPageTexts(fn));
}

function launch(name, env, { hasTouch }) {
  const options = { executablePath: BROWSERS[name], env };
  if (name === "chromium") return chromium.launch({ ...options, args: ["--disable-gpu", "--disable-quic"] });
  // This channel drives a stock Firefox. A pointer that is coarse and cannot hover is 1.
  const pointer = hasTouch ? { "ui.primaryPointerCapabilities": 1, "ui.allPointerCapabilities": 1 } : {};
  return firefox.launch({ ...options, channel: "moz-firefox", firefoxUserPrefs: pointer });
}

/** What axe-core finds serious, and any box that is wider than the window. */
async function flawsOf(page) {
  await page.evaluate(Deno.readTextFileSync(`${REPOSITORY}/node_modules/axe-core/axe.min.js`));
  return await page.evaluate(async () => {
    const { violations } = await globalThis.axe.run({ resultTypes: ["violations"] });
    const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
    const wide = [...document.querySelectorAll("html, main, .top, .tabs, dialog")]
      .filter((box) => box.scrollWidth > box.clientWidth + 1);
    return [
      ...serious.flatMap(({ id, nodes }) =>
        nodes.map(({ html, failureSummary }) => `${id}: ${html} ${failureSummary}`)
      ),
      ...wide.map((box) => `too wide: ${box.tagName} ${box.className}`),
    ];
  });
}

/** A script error, a breach of the CSP or a request to another host fails the test. */
export async function openPage(world, server, { browser: name = "chromium", at = "", ...options } = {}) {
  const browser = await launch(name, world.env, options);
  await using unlessOpened = new AsyncDisposableStack();
  unlessOpened.defer(() => browser.close());
  const page = await browser.newPage({ ...DESK, ...options });
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.stack));
  page.on("console", (message) => /Content.Security/.test(message.text()) && faults.push(message.text()));
  page.on("request", (request) => request.url().startsWith(server.origin) || faults.push(request.url()));
  await page.goto(server.url);
  const visit = (address) => page.evaluate((hash) => void (location.hash = hash), `#/${address}`);
  if (at) await visit(at);
  unlessOpened.move();
  return Object.assign(page, {
    visit,
    view: (name) => page.getByRole("navigation", { name: "Views" }).getByRole("link", { name }).click(),
    follow: (name) => page.getByRole("link", { name }).first().click(),
    press: (name) => page.getByRole("button", { name, exact: true }).click(),
    shows: (text) => page.getByText(text).first().waitFor(),

    /** Checks the page as it is now, in light and in dark. With SCREENSHOTS set to a folder, it saves both there. */
    async audit(title) {
      for (const theme of ["light", "dark"]) {
        await page.evaluate((theme) => {
          localStorage.setItem("theme", document.documentElement.style.colorScheme = theme);
        }, theme);
        const folder = Deno.env.get("SCREENSHOTS");
        if (folder) {
          await page.screenshot({ path: `${folder}/${title}-${name}-${page.viewportSize().width}-${theme}.png` });
        }
        assert.deepEqual(await flawsOf(page), [], `${title}, ${theme}`);
      }
    },
    async [Symbol.asyncDispose]() {
      const text = await page.locator("body").innerText({ timeout: 2000 }).catch(({ message }) => message);
      lastTexts.push(text.replace(/\s+/g, " ").slice(-1500));
      await browser.close();
      assert.deepEqual(faults, []);
    },
  });
}
