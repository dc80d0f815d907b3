import assert from "node:assert/strict";
import { withoutSecrets } from "./program.ts";

Deno.test("withoutSecrets hides the value of anything named like a secret, and nothing else", () => {
  const lines = {
    "API_KEY=abc run": "API_KEY=*** run",
    "run --api-key abc --model big": "run --api-key *** --model big",
    "run --token=abc": "run --token=***",
    "DB_PASSWORD='a b' run | tee log": "DB_PASSWORD=*** run | tee log",
    "cd app;TOKEN=abc run": "cd app;TOKEN=*** run",
    "AWS_SECRET_ACCESS_KEY=abc run $HOME": "AWS_SECRET_ACCESS_KEY=*** run $HOME",
    "run --max-tokens 5 keys.txt": "run --max-tokens 5 keys.txt",
  };
  for (const [line, shown] of Object.entries(lines)) assert.equal(withoutSecrets(line), shown);
});
