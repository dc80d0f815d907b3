import assert from "node:assert/strict";
import { checkPoolSetting } from "./pool_settings.ts";

const set = (key, value) => checkPoolSetting(key.split("."), value);

Deno.test("a pool's setting that would put a key in a Job or a sandbox is refused, and the key is not repeated", () => {
  for (
    const [key, value] of [
      ["kubernetes.remote", "https://me:hunter2@example.com/jobs.git"],
      ["kubernetes.remote", "HTTPS://hunter2@example.com/jobs.git"],
      ["kubernetes.remote", "https://example.com/jobs.git?token=hunter2"],
      ["kubernetes.cluster_remote", "ssh://me:hunter2@example.com/jobs.git"],
      ["kubernetes.secrets", "API_KEY=hunter2"],
      ["e2b.env", "API_KEY=hunter2"],
      ["e2b.env", ["A", "e2b_api_key"]],
    ]
  ) assert.throws(() => set(key, value), ({ code, message }) => code === "usage" && !message.includes("hunter2"), key);
});

Deno.test("a pool's settings take what Kubernetes and git would, and nothing else", () => {
  for (
    const url of ["https://example.com:8443/a/b.git", "git@example.com:a/b", "ssh://git@example.com:22/a", "/srv/a"]
  ) {
    set("kubernetes.remote", url);
  }
  for (const url of ["origin", "--upload-pack=x", "ext::sh", "https://example.com/a b"]) {
    assert.throws(() => set("kubernetes.remote", url), /must be a git URL/, url);
  }
  set("kubernetes.resources", { Limits: { memory: "1.5Gi", cpu: 0.5, "nvidia.com/gpu": 1 } });
  assert.throws(() => set("kubernetes.resources", { limits: { memory: "4GB" } }), /must be a quantity/);
  assert.throws(() => set("kubernetes.resources", { limit: {} }), /Did you mean "limits"/);
  assert.throws(() => set("kubernetes.ttl", "never"), /must have an end/);
  assert.throws(() => set("kubernetes.pending_limit", "10"), /with its unit/);
});
