/** Calls one of the server's routes for devices. A failure throws, with words for the person. */
export async function callDevices<Result = object>(name: string, body: object = {}): Promise<Result> {
  const response = await fetch(`/devices/${name}`, {
    method: "POST",
    headers: { authorization: `Bearer ${localStorage.getItem("token")}` },
    body: JSON.stringify(body),
    // The page's last word, as it closes, has to arrive too.
    keepalive: name === "presence",
  }).catch(() => undefined);
  const answer = await response?.json().catch(() => undefined);
  if (response?.ok) return answer;
  throw new Error(
    answer?.error ? `${answer.error.message}. ${answer.error.hint}`.trim() : "The server did not answer.",
  );
}

/** Such as "Safari on iPhone". */
export function nameOfBrowser(): string {
  const firstOf = (names: Record<string, RegExp>): string | undefined =>
    Object.keys(names).find((name) => names[name]?.test(navigator.userAgent));
  const browser = firstOf({ Firefox: /Firefox|FxiOS/, Edge: /Edg/, Chrome: /Chrome|CriOS/, Safari: /WebKit/ });
  const system = firstOf({
    iPhone: /iPhone/,
    iPad: /iPad/,
    Android: /Android/,
    Mac: /Mac/,
    Windows: /Win/,
    Linux: /Linux/,
  });
  return `${browser ?? "A browser"}${system ? ` on ${system}` : ""}`;
}
