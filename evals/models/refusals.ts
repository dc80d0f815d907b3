// How each vendor's service turns a request away. An answer of `{refusal, seconds}` chooses one of:
//
//   quota      the login's allowance is used up, and comes back in `seconds`
//   rate       too many requests; try again in `seconds`
//   credit     the account has no money left
//   overload   the service is too busy
//   login      the key is not accepted
import { newId } from "./script.ts";

const epochIn = (seconds) => Math.round(Date.now() / 1000 + seconds);

function anthropic(seconds) {
  const error = (type, message) => ({
    type: "error",
    error: { type, message },
    request_id: newId("req"),
  });
  return {
    quota: [
      429,
      error(
        "rate_limit_error",
        "This request would exceed your account's rate limit.",
      ),
      {
        "anthropic-ratelimit-unified-status": "rejected",
        "anthropic-ratelimit-unified-reset": epochIn(seconds),
        "anthropic-ratelimit-unified-representative-claim": "five_hour",
        "anthropic-ratelimit-unified-overage-status": "rejected",
        "retry-after": seconds,
        "x-should-retry": false,
      },
    ],
    rate: [
      429,
      error("rate_limit_error", "Too many input tokens per minute."),
      { "retry-after": seconds },
    ],
    credit: [
      400,
      error(
        "invalid_request_error",
        "Your credit balance is too low to access the Anthropic API.",
      ),
    ],
    overload: [529, error("overloaded_error", "Overloaded")],
    login: [401, error("authentication_error", "invalid x-api-key")],
  };
}

function openAi(seconds) {
  const error = (type, code, message, more) => ({
    error: { type, code, message, ...more },
  });
  const reset = { plan_type: "plus", resets_at: epochIn(seconds) };
  return {
    quota: [
      429,
      error(
        "usage_limit_reached",
        null,
        "The usage limit has been reached",
        reset,
      ),
      {
        "x-codex-primary-used-percent": 100,
        "x-codex-primary-window-minutes": 300,
        "x-codex-primary-reset-at": reset.resets_at,
        "retry-after": seconds,
      },
    ],
    rate: [
      429,
      error(
        "tokens",
        "rate_limit_exceeded",
        `Rate limit reached. Please try again in ${seconds}s.`,
      ),
      {
        "retry-after": seconds,
      },
    ],
    credit: [
      429,
      error(
        "insufficient_quota",
        "insufficient_quota",
        "You exceeded your current quota.",
      ),
    ],
    overload: [
      503,
      error(
        "server_error",
        "server_is_overloaded",
        "The server is overloaded.",
      ),
    ],
    login: [
      401,
      error(
        "invalid_request_error",
        "invalid_api_key",
        "Incorrect API key provided.",
      ),
      {
        "x-request-id": newId("req"),
      },
    ],
  };
}

function gemini(seconds) {
  const error = (code, status, message, ...details) => ({
    error: { code, status, message, details },
  });
  const detail = (type, fields) => ({
    "@type": `type.googleapis.com/google.rpc.${type}`,
    ...fields,
  });
  const retry = detail("RetryInfo", { retryDelay: `${seconds}s` });
  const reason = (reason, domain) => detail("ErrorInfo", { reason, domain });
  const exhausted = (...rest) => [429, error(429, "RESOURCE_EXHAUSTED", ...rest)];
  return {
    quota: exhausted(
      "You have exhausted your capacity on this model.",
      reason("QUOTA_EXHAUSTED", "cloudcode-pa.googleapis.com"),
      retry,
    ),
    rate: exhausted(
      `You exceeded your current quota. Please retry in ${seconds}s.`,
      retry,
    ),
    credit: exhausted(
      "You exceeded your current quota, please check your plan and billing details.",
      detail("QuotaFailure", {
        violations: [{
          quotaId: "GenerateRequestsPerDayPerProjectPerModel-FreeTier",
        }],
      }),
    ),
    overload: [
      503,
      error(
        503,
        "UNAVAILABLE",
        "The model is overloaded. Please try again later.",
      ),
    ],
    login: [
      400,
      error(
        400,
        "INVALID_ARGUMENT",
        "API key not valid. Please pass a valid API key.",
        reason("API_KEY_INVALID", "googleapis.com"),
      ),
    ],
  };
}

const VENDORS = { anthropic, openAi, gemini };

export function refuse(vendor, { refusal, seconds = 3600 }) {
  const [status, body, headers] = VENDORS[vendor](seconds)[refusal];
  return Response.json(body, { status, headers });
}
