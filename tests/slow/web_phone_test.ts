import assert from "node:assert/strict";
import { statOf } from "../../cli/platform/files.ts";
import { browserTest, openPage, PHONE } from "../support/browser.ts";
import { callDevices, pushService, untilAllSent } from "../support/push.ts";
import { serve } from "../support/web.ts";
import { until, World } from "../support/world.ts";

browserTest("a phone pairs by a code's address, is revoked, and pairs again by typing", async () => {
  await using world = new World();
  await using server = await serve(world, ["--port", "0", "--qr"]);
  await using page = await openPage(world, { ...server, url: server.pairing.url }, PHONE);
  await page.getByLabel("Name of this device").fill("My <b>phone</b>");
  await page.audit("pair");
  await page.press("Pair");
  await page.getByRole("listitem", { name: "My <b>phone</b>" }).getByText("this device").waitFor();
  await page.press("Pair a device");
  const ended = await page.getByLabel("Pairing code").textContent();
  await page.press("Revoke");
  await page.audit("devices");
  await page.press("Revoke it");
  await page.shows("Pair this device");
  await page.getByLabel("Pairing code").fill(ended);
  await page.press("Pair");
  await page.shows("That code is wrong, used or too old");
  await page.getByLabel("Pairing code").fill((await callDevices(server, "code")).code.toLowerCase());
  await page.getByLabel("Pairing code").press("Enter");
  await page.shows("Paired devices");
});

browserTest("the app can be installed, shows a push, follows a tap, and waits for a server that is away", async () => {
  await using world = new World();
  await using service = pushService();
  await using server = await serve(world);
  await using page = await openPage(world, server, { ...PHONE, permissions: ["notifications"] });
  const devtools = await page.context().newCDPSession(page);
  const registered = new Promise((resolve) =>
    devtools.on("ServiceWorker.workerRegistrationUpdated", ({ registrations: [one] }) => one && resolve(one))
  );
  await devtools.send("ServiceWorker.enable");
  await page.evaluate(() => navigator.serviceWorker.ready.then(() => {}));
  const { installabilityErrors } = await devtools.send("Page.getInstallabilityErrors");
  assert.deepEqual(installabilityErrors.filter(({ errorId }) => errorId !== "in-incognito"), []);
  const widths = await page.evaluate(() =>
    Promise.all(
      ["/icon-192.png", "/icon-512.png", "/badge.png"].map(async (path) =>
        (await createImageBitmap(await (await fetch(path)).blob())).width
      ),
    )
  );
  assert.deepEqual(widths, [192, 512, 96]);

  // Chromium would subscribe with Google's service.
  const browser = service.subscribe((await callDevices(server, "key")).key);
  await page.addInitScript(
    (given) => void (PushManager.prototype.subscribe = () => Promise.resolve(given)),
    browser.subscription,
  );
  await page.reload();
  await page.follow("Notifications and devices");
  await page.press("Turn on pushes");
  await page.getByRole("listitem").getByText("this device").waitFor();
  await page.getByLabel("Show names").check();
  await page.locator("[aria-busy=false]").waitFor();
  await page.audit("notifications");
  await page.press("Send a test");
  await until("the test has come", () => browser.got.length === 1);
  // `agentgrid web` opens this address at each start.
  await page.goto("about:blank");
  await page.goto(server.url);
  await page.follow("Notifications and devices");
  await page.getByRole("listitem").getByText("this device").click();
  await until("the server knows that the user is there", () => statOf(`${world.state}/run/web-presence`));
  await world.json(["discuss", "init", "talk", "--topic", "Storage", "--participants", "a,b"]);
  await server.post("human_request", JSON.stringify({ session_id: "talk", agent_id: "b", question: "Which?" }));
  await page.shows("Needs you (1)");
  assert.equal(browser.got.length, 1);
  await page.goto("about:blank");
  await untilAllSent(world);
  assert.equal(browser.got[1].body, "In project: Which?");

  await server.stop();
  await page.goto(server.origin);
  await page.shows("The server is out of reach");
  await page.audit("away");
  const worker = page.context().serviceWorkers().at(-1);
  // With no desktop a notification is gone at once, so those that the browser accepts are noted.
  await worker.evaluate(() => {
    const show = registration.showNotification.bind(registration);
    registration.showNotification = (title, options) =>
      show(title, options).then(() => self.shown = { title, ...options });
  });
  const { registrationId } = await registered;
  const data = JSON.stringify(browser.got[1]);
  await devtools.send("ServiceWorker.deliverPushMessage", { origin: server.origin, registrationId, data });
  assert.equal(await until("it is shown", () => worker.evaluate(() => self.shown?.title)), "b has a question");
  await worker.evaluate(() => {
    const tap = { notification: { ...self.shown, close() {} }, waitUntil: (work) => work.catch(() => {}) };
    self.dispatchEvent(Object.assign(new Event("notificationclick"), tap));
  });
  await page.waitForURL(/#\/messages\/talk$/);
  await using _again = await serve(world, ["--port", server.port]);
  await page.locator("main").getByText("Which?").first().waitFor();
});
