import { A2A_PROTOCOL_VERSION, AgentCard, generateAgentCardSignature } from "@a2a-js/sdk";
import { VERSION } from "../../platform/version.ts";
import { ALGORITHM, type Identity } from "../identity.ts";
import type { Profile } from "../protocol.ts";

export const KEYS_PATH = "/.well-known/jwks.json";

/** The last slash matters: a client looks for the card relative to this. */
export function agentUrl(hubUrl: string, name: string): string {
  return `${hubUrl}/agents/${encodeURIComponent(name)}/`;
}

/** The hub signs, since the address in the card is its own. */
export function signedCard(
  { url, identity }: { url: string; identity: Identity },
  name: string,
  { title, description, skills }: Profile,
): Promise<AgentCard> {
  const card = AgentCard.fromJSON({
    name: title,
    description: description || title,
    version: VERSION,
    supportedInterfaces: [{
      url: agentUrl(url, name),
      protocolBinding: "JSONRPC",
      protocolVersion: A2A_PROTOCOL_VERSION,
    }],
    capabilities: { streaming: true },
    securitySchemes: { bearer: { httpAuthSecurityScheme: { scheme: "Bearer" } } },
    securityRequirements: [{ schemes: { bearer: { list: [] } } }],
    defaultInputModes: ["text/plain", "application/json"],
    defaultOutputModes: ["text/plain"],
    skills: skills.map((skill) => ({ ...skill, description: skill.description || skill.name, tags: [skill.id] })),
  });
  const header = { alg: ALGORITHM, typ: "JOSE", kid: identity.thumbprint, jku: `${url}${KEYS_PATH}` };
  return generateAgentCardSignature(identity.privateKey, header)(card);
}
