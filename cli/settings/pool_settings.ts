// The `kubernetes` and `e2b` keys of config.json. Few commands need them, so `Config` does not have them.
import { messageOf, usageError } from "../platform/errors.ts";
import { Fields } from "../platform/fields.ts";
import { withoutSecrets } from "../platform/secrets.ts";
import { timeWithUnit } from "./config_file.ts";

export interface KubernetesSettings {
  remote: string | undefined;
  /** The same repository, by the URL at which a pod reaches it. */
  clusterRemote: string | undefined;
  image: string | undefined;
  context: string | undefined;
  namespace: string | undefined;
  resources: Record<string, Record<string, string>>;
  serviceAccount: string | undefined;
  secrets: string[];
  imagePullSecrets: string[];
  pendingLimitMs: number;
  ttlMs: number;
}

export interface E2bSettings {
  template: string | undefined;
  /** The names of the variables that a sandbox is sent. */
  env: string[];
}

const OBJECT_NAME = /^[a-z\d]([a-z\d.-]{0,251}[a-z\d])?$/;
const QUANTITY = /^\d*\.?\d+([KMGTPE]i|[mkMGTPE]|e\d+)?$/;
const DEFAULT_RESOURCES = { requests: { cpu: "500m", memory: "1Gi" } };

function textOf(fields: Fields | undefined, key: string): string | undefined {
  return fields?.text(key)?.trim() || undefined;
}

function listOf(fields: Fields | undefined, key: string): string[] {
  return fields?.texts(key)?.flatMap((text) => text.split(/[\s,]+/)).filter(Boolean) ?? [];
}

/** The fault does not quote the value, which may be a key that was given in place of a name. */
function objectNames(fields: Fields | undefined, key: string, names = listOf(fields, key)): string[] {
  if (!fields || names.every((name) => OBJECT_NAME.test(name) && withoutSecrets(name) === name)) return names;
  throw fields.fault(key, "takes only names that Kubernetes allows: lower-case letters, digits, dashes and dots");
}

function objectName(fields: Fields | undefined, key: string): string | undefined {
  const name = textOf(fields, key);
  return name && objectNames(fields, key, [name])[0];
}

function urlOf(fields: Fields | undefined, key: string): string | undefined {
  const url = textOf(fields, key);
  if (!fields || !url) return undefined;
  // Over HTTP, a token often stands in the place of the user.
  if (/^https?:\/\/[^/]*@|^\w+:\/\/[^/@]*:[^/]*@|\?/i.test(url)) {
    throw fields.fault(key, "must hold no login or query, since it is put in each Job. Put the login in a Secret");
  }
  if (/^(\w[\w@.-]*:[^\s:]|\/)\S*$/.test(url)) return url;
  throw fields.fault(key, "must be a git URL, such as https://git.example.com/team/jobs.git");
}

function resourcesOf(fields: Fields | undefined): KubernetesSettings["resources"] {
  if (!fields) return DEFAULT_RESOURCES;
  const kinds = ["requests", "limits"];
  fields.refuseUnknownKeys(kinds);
  return Object.fromEntries(kinds.flatMap((kind) => {
    const amounts = fields.map(kind);
    if (!amounts) return [];
    const entries = Object.keys(amounts.values).map((name) => {
      const amount = textOf(amounts, name) ?? "";
      if (!QUANTITY.test(amount)) throw amounts.fault(name, "must be a quantity, such as 2, 500m or 4Gi");
      return [name.toLowerCase(), amount];
    });
    return [[kind, Object.fromEntries(entries)]];
  }));
}

export function kubernetesSettingsOf(config: Fields | undefined): KubernetesSettings {
  const fields = config?.object("kubernetes");
  const ttlMs = (fields && timeWithUnit(fields, "ttl")) ?? 3_600_000;
  if (fields && ttlMs / 1000 >= 2 ** 31) throw fields.fault("ttl", "must have an end, such as 1h");
  return {
    remote: urlOf(fields, "remote"),
    clusterRemote: urlOf(fields, "cluster_remote"),
    image: textOf(fields, "image"),
    context: textOf(fields, "context"),
    namespace: objectName(fields, "namespace"),
    resources: resourcesOf(fields?.object("resources")),
    serviceAccount: objectName(fields, "service_account"),
    secrets: objectNames(fields, "secrets"),
    imagePullSecrets: objectNames(fields, "image_pull_secrets"),
    pendingLimitMs: (fields && timeWithUnit(fields, "pending_limit")) ?? 15 * 60_000,
    ttlMs,
  };
}

export function e2bSettingsOf(config: Fields | undefined): E2bSettings {
  const fields = config?.object("e2b");
  const env = listOf(fields, "env");
  if (fields && !env.every((name) => /^[a-z_]\w*$/i.test(name))) {
    throw fields.fault("env", "takes the names of variables, without their values");
  }
  if (fields && env.some((name) => /^E2B_/i.test(name))) {
    throw fields.fault("env", "cannot name one of E2B's own variables, with which an agent could start sandboxes");
  }
  return { template: textOf(fields, "template"), env };
}

/** Throws if `config set` must not store this. */
export function checkPoolSetting([pool = "", key = ""]: readonly string[], value: unknown): void {
  const config = new Fields({ [pool]: { [key]: value } }, { name: "That value is refused", lineOf: () => undefined });
  try {
    kubernetesSettingsOf(config);
    e2bSettingsOf(config);
  } catch (error) {
    throw usageError(messageOf(error), "Nothing was changed.");
  }
}
