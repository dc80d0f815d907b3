import assert from "node:assert/strict";
import { faultOf, reasonOfFault, resetTimeIn } from "./faults.ts";
import { causeOfError, limitOf } from "./gemini/limits.ts";
import { readBox } from "./gemini/screen.ts";
import { parseScreen } from "./screen.ts";

const NOON = new Date(2027, 0, 1, 12, 0, 30).getTime();

Deno.test("a reset time is read as a delay, or on the local clock at the end of its minute", () => {
  const times = {
    "Please retry in 200s.": NOON + 200_000,
    "Please try again in 1.5s.": NOON + 1500,
    "Your quota will reset after 3h2m1s.": NOON + 10_921_000,
    "purchase more credits or try again at 3:45 PM.": new Date(2027, 0, 1, 15, 46).getTime(),
    "try again at 12:00 PM.": new Date(2027, 0, 1, 12, 1).getTime(),
    "Access resets at 12:10\u202fAM UTC.": new Date(2027, 0, 2, 0, 11).getTime(),
    "try again at Jan 3rd, 2027 8:47 AM.": new Date(2027, 0, 3, 8, 48).getTime(),
    "try again at Foo 3rd, 2027 8:47 AM.": null,
    "Please try again later.": null,
  };
  for (const [text, time] of Object.entries(times)) assert.equal(resetTimeIn(text, NOON), time, text);
});

Deno.test("the same error has the same text, whatever its request ids and times", () => {
  const forms = [
    (id) => `unexpected status 400: no such model, url: http://a/v1, cf-ray: ${id}-AMS, request id: req_${id}`,
    (id) => `API Error: 500 {"type":"error","error":{"message":"Internal"},"request_id":"req_${id}"}`,
    (id) => `It failed at 2027-01-01T12:00:0${id[0]}Z (Request ID ${id}-0000-4000-8000-000000000000)`,
  ];
  for (const form of forms) {
    assert.equal(faultOf("api", form("1a2b3c4d"), NOON).error, faultOf("api", form("9f8e7d6c"), NOON).error);
  }
  assert.equal(
    faultOf("api", forms[0]("1a2b3c4d"), NOON).error,
    "unexpected status 400: no such model, url: http://a/v1",
  );
});

Deno.test("a reason is one line, and names the day of a reset that is not today", () => {
  const fault = { cause: "limit", error: "Used up.\nBuy more.", retryAt: new Date(2020, 0, 3, 8, 5).getTime() };
  assert.equal(reasonOfFault(fault), "limited until Fri Jan 03 08:05: Used up.");
});

Deno.test("Gemini CLI's errors are told apart by its own additions, and not by the service's words", () => {
  assert.equal(causeOfError("[API Error: Slow down.]\nPlease wait and try again later. To increase"), "limit");
  assert.equal(causeOfError('[API Error: {"error":{"code":503,"status":"UNAVAILABLE"}}]'), "limit");
  assert.equal(causeOfError('[API Error: {"error":{"code":400,"message":"No such tool: rate_limit"}}]'), "api");
});

Deno.test("a Gemini CLI that was started by hand shows a limit by its dialog, and not by a reply that quotes one", () => {
  const rows = [
    "Usage limit reached for all Pro models.",
    "Access resets at 3:45 PM UTC.",
    "● 1. Keep trying",
    "  2. Stop",
  ];
  const dialog = ["╭──╮", ...rows.map((row) => `│ ${row} │`), "╰──╯"];
  function limitOn(lines) {
    const screen = parseScreen(lines.join("\n"), { height: 30 });
    return limitOf({ screen, box: readBox(screen), now: NOON, folder: "/nowhere" });
  }
  const retryAt = new Date(2027, 0, 1, 15, 46).getTime();
  assert.deepEqual(limitOn(dialog), { cause: "limit", error: rows[0], retryAt });
  assert.equal(limitOn([...dialog, " >   Type your message or @path/to/file"]), undefined);
});
