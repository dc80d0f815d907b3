/** The SHA-256 of a text. Loading node:crypto takes time, so it is left until a digest is needed. */
export function digestOf(text: string, encoding: "hex" | "base64url" = "hex"): string {
  return process.getBuiltinModule("node:crypto").createHash("sha256").update(text).digest(encoding);
}
