// The files of the app, which are served with no token.
import { Hono } from "hono";
import { gzipSync } from "node:zlib";
import { digestOf } from "../../platform/digest.ts";
import { BACKGROUND, pngIcon, SVG_ICON } from "./icons.ts";
import worker from "./app/devices/worker.js" with { type: "text" };
// The build bundles these two for the browser.
import script from "./app/main.tsx" with { type: "text" };
import styles from "./app/styles/main.css" with { type: "text" };

/** It is in the addresses of the script and the styles, so that a browser may keep those for good. */
const VERSION = digestOf(script + styles).slice(0, 12);
const ICON_SIZES = [192, 512];

const PAGE = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1, interactive-widget=resizes-content">
<meta name="theme-color" content="#fff" media="(prefers-color-scheme: light)">
<meta name="theme-color" content="#${BACKGROUND}" media="(prefers-color-scheme: dark)">
<title>agentgrid</title>
<link rel="icon" href="/icon.svg">
<link rel="apple-touch-icon" href="/icon-192.png">
<link rel="manifest" href="/manifest.json" crossorigin="use-credentials">
<link rel="stylesheet" href="/app.css?v=${VERSION}">
<script type="module" src="/app.js?v=${VERSION}"></script>
<body><noscript>This page needs JavaScript.</noscript></body>
</html>`;

const MANIFEST = {
  id: "/",
  name: "agentgrid",
  description: "Follow and steer your coding agents",
  start_url: "/",
  display: "standalone",
  background_color: `#${BACKGROUND}`,
  theme_color: `#${BACKGROUND}`,
  icons: ICON_SIZES.flatMap((size) =>
    ["any", "maskable"].map((purpose) => (
      { src: `/icon-${size}.png`, sizes: `${size}x${size}`, type: "image/png", purpose }
    ))
  ),
};

const TEXTS = {
  "/": ["text/html", PAGE],
  "/app.js": ["text/javascript", script],
  "/app.css": ["text/css", styles],
  "/worker.js": ["text/javascript", worker],
  "/manifest.json": ["application/manifest+json", JSON.stringify(MANIFEST)],
  "/icon.svg": ["image/svg+xml", SVG_ICON],
} as const;

export function assetRoutes(): Hono {
  const app = new Hono();
  for (const [path, [type, text]] of Object.entries(TEXTS)) {
    let compressed: Uint8Array<ArrayBuffer> | undefined;
    app.get(path, ({ req }) => {
      const headers = {
        "content-type": `${type}; charset=utf-8`,
        "cache-control": req.query("v") === VERSION ? "max-age=31536000, immutable" : "no-cache",
        "vary": "accept-encoding",
      };
      if (!/\bgzip\b/.test(req.header("accept-encoding") ?? "")) return new Response(text, { headers });
      compressed ??= new Uint8Array(gzipSync(text, { level: 9 }));
      return new Response(compressed, { headers: { ...headers, "content-encoding": "gzip" } });
    });
  }
  const png = (bytes: Uint8Array): Response =>
    new Response(new Uint8Array(bytes), { headers: { "content-type": "image/png", "cache-control": "max-age=86400" } });
  for (const size of ICON_SIZES) app.get(`/icon-${size}.png`, () => png(pngIcon(size)));
  app.get("/badge.png", () => png(pngIcon(96, { isBadge: true })));
  return app;
}
