/** Something that would waste the night, or that cannot be known before the run. */
export interface Finding {
  level: "refuse" | "unknown";
  code: string;
  message: string;
  /** The remedy. */
  hint: string;
}
