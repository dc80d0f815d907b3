// Every key of config.json.
import type { Fields } from "../platform/fields.ts";

export const TEXT_KEYS = [
  "default_agent",
  "default_prompt",
  "notify_command",
  "sounds.done",
  "sounds.waiting",
  "sounds.sub_agent",
  "mcp.toolsets",
  "theme",
  "duration_days",
  "remove_duration_days",
  "sleep_after",
  "lost_after",
];
export const FLAG_KEYS = ["sounds.muted", "desktop_notifications", "leads.may_approve", "leads.may_cross_projects"];
export const COUNT_KEYS = ["leads.max_panes", "leads.max_depth"];
/** `pool_settings.ts` reads these. */
export const POOL_KEYS = [
  "kubernetes.remote",
  "kubernetes.cluster_remote",
  "kubernetes.image",
  "kubernetes.context",
  "kubernetes.namespace",
  "kubernetes.resources",
  "kubernetes.service_account",
  "kubernetes.secrets",
  "kubernetes.image_pull_secrets",
  "kubernetes.pending_limit",
  "kubernetes.ttl",
  "e2b.template",
  "e2b.env",
];
export const KEYS = [...TEXT_KEYS, ...FLAG_KEYS, ...COUNT_KEYS, ...POOL_KEYS];

export const AGENT_KEYS = [
  "title",
  "command",
  "acp",
  "install",
  "start_args",
  "prompt_args",
  "resume_args",
  "transcript",
  "settings_variables",
  "message_mark",
  "rules",
];
export const PRICE_KEYS = ["input", "output", "cache_read", "cache_write"];
const RULE_KEYS = ["status", "pattern", "last_lines", "reason"];

/** A key that nothing reads is probably mistyped. */
export function unknownKeysIn(fields: Fields): string[] {
  const groups = Map.groupBy(KEYS.map((key) => key.split(".")), ([first = ""]) => first);
  const prices = fields.map("prices");
  const agents = fields.map("agents");
  const declared = Object.keys(agents?.values ?? {})
    .flatMap((name) => typeof agents?.any(name) === "string" ? [] : agents?.object(name) ?? []);
  return [
    ...fields.unknownKeyWarnings([...groups.keys(), "agents", "prices"]),
    ...Object.keys(prices?.values ?? {}).flatMap((model) =>
      prices?.object(model)?.unknownKeyWarnings(PRICE_KEYS) ?? []
    ),
    ...[...groups].flatMap(([name, paths]) => {
      const inner = paths.flatMap(([, key]) => key ?? []);
      return inner.length > 0 && fields.object(name)?.unknownKeyWarnings(inner) || [];
    }),
    ...declared.flatMap((agent) => agent.unknownKeyWarnings(AGENT_KEYS)),
    ...declared.flatMap((agent) => agent.objects("rules") ?? []).flatMap((rule) => rule.unknownKeyWarnings(RULE_KEYS)),
  ];
}
