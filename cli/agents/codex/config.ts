import { parse } from "smol-toml";
import { readText } from "../../platform/files.ts";

export interface Config {
  model_provider: string;
  model_providers: Record<
    string,
    { env_key?: string; env_http_headers?: Record<string, string>; requires_openai_auth?: boolean }
  >;
  cli_auth_credentials_store: string;
  sandbox_mode: string;
  approval_policy: unknown;
  default_permissions: string;
  projects: Record<string, { trust_level?: string }>;
}

/** The user's settings that say how to reach a model. */
export const LOGIN_KEYS =
  /^(model(_provider|_providers|_catalog_json|_context_window|_reasoning_effort)?|\w+_base_url|forced_\w+|oss_provider|analytics)$/;

/** Empty for a file that is missing. */
export function configIn(path: string): Partial<Config> {
  return parse(readText(path)?.replace(/^\ufeff/, "") ?? "") as Partial<Config>;
}

export function usesKeyring({ cli_auth_credentials_store: store, model_provider }: Partial<Config>): boolean {
  return (store === "keyring" || store === "auto") && !model_provider;
}
