// The part of the web-push package that is used. It comes with no types.
interface Keys {
  publicKey: string;
  privateKey: string;
}

export function generateVAPIDKeys(): Keys;

export function generateRequestDetails(
  subscription: { endpoint: string; keys: { p256dh: string; auth: string } },
  payload: string,
  options: { headers: Record<string, string>; TTL: number; urgency: "high"; topic: string },
): { method: string; headers: Record<string, string>; body: Uint8Array<ArrayBuffer> };
