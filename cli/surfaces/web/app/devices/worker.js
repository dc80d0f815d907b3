// The service worker. It shows pushes, follows a tap on one, and stands in for the page while the server is away.

/** A tunnel that leads nowhere may never answer. */
const PATIENCE_MS = 10_000;

const OUT_OF_REACH = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>agentgrid</title>
<style>
  html { color-scheme: light dark; background: light-dark(#f4f5f9, #0c0e14); font: 15px/1.5 system-ui, sans-serif }
  main { margin: 20vh auto; padding: 0 20px; max-width: 30em; text-align: center }
  h1 { font-size: 18px }
</style>
<main>
  <h1>The server is out of reach</h1>
  <p>Your agents do not need it to go on. Check that your computer is awake, that <code>agentgrid web</code> runs on it,
  and that your tunnel is up.</p>
  <p>This page keeps trying, and then opens where you were going.</p>
</main>
<script>
  setInterval(() => fetch("/manifest.json").then(({ status }) => status < 500 && location.reload(), () => {}), 2000);
  navigator.serviceWorker.onmessage = ({ data }) => location.hash = data;
</script>
</html>`;

async function pageFor(request) {
  const late = new Promise((resolve) => setTimeout(resolve, PATIENCE_MS));
  const response = await Promise.race([fetch(request).catch(() => {}), late]);
  // A tunnel answers with 502 or the like for a server that is down.
  if (response && response.status < 500) return response;
  return new Response(OUT_OF_REACH, { status: 503, headers: { "content-type": "text/html" } });
}

async function openAt(address) {
  const [page] = await self.clients.matchAll({ type: "window", includeUncontrolled: true });
  if (!page) return await self.clients.openWindow(`/${address}`);
  page.postMessage(address);
  await page.focus();
}

function show({ title, body, address, tag }) {
  const look = { icon: "/icon-192.png", badge: "/badge.png" };
  return self.registration.showNotification(title, { body, tag, renotify: true, data: address, ...look });
}

self.addEventListener("install", () => self.skipWaiting());
self.addEventListener("fetch", (event) => {
  if (event.request.mode === "navigate") event.respondWith(pageFor(event.request));
});
// Browsers end a subscription whose pushes show nothing, so it is the sender that stays quiet.
self.addEventListener("push", (event) => event.waitUntil(show(event.data.json())));
self.addEventListener("message", (event) => event.waitUntil(show(event.data)));
self.addEventListener("notificationclick", (event) => {
  event.notification.close();
  // Hosts send pushes too, and none may lead out of the app.
  const address = String(event.notification.data);
  event.waitUntil(openAt(address.startsWith("#/") ? address : "#/inbox"));
});
