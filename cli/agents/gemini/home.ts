import { absolute } from "../../platform/paths.ts";
import type { Place } from "../probe.ts";

export function geminiFolder({ settings, cwd }: Place): string {
  return `${absolute(settings.GEMINI_CLI_HOME || settings.HOME || "", cwd)}/.gemini`;
}
