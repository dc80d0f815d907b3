import assert from "node:assert/strict";
import { withoutSecrets } from "./secrets.ts";

Deno.test("withoutSecrets hides the value of anything named like a secret, and nothing else", () => {
  const lines = {
    "API_KEY=abc run": "API_KEY=*** run",
    "run --api-key abc --model big": "run --api-key *** --model big",
    "run --token=abc": "run --token=***",
    "DB_PASSWORD='a b' run | tee log": "DB_PASSWORD=*** run | tee log",
    "cd app;TOKEN=abc run": "cd app;TOKEN=*** run",
    "AWS_SECRET_ACCESS_KEY=abc run $HOME": "AWS_SECRET_ACCESS_KEY=*** run $HOME",
    "run -c providers.a.bearer_token=abc": "run -c providers.a.bearer_token=***",
    [`run --settings '{"env":{"API_KEY": "abc","A":"b"}}'`]: `run --settings '{"env":{"API_KEY": "***","A":"b"}}'`,
    "curl -H 'Authorization: Bearer abc' -H 'x-api-key: abc'":
      "curl -H 'Authorization: Bearer ***' -H 'x-api-key: ***'",
    "psql postgres://me:abc@db/shop": "psql postgres://me:***@db/shop",
    "run -k sk-0123456789abcdef0123": "run -k ***",
    "run --max-tokens 5 keys.txt": "run --max-tokens 5 keys.txt",
  };
  for (const [line, shown] of Object.entries(lines)) assert.equal(withoutSecrets(line), shown);
});
