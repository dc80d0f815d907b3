/** A cost of a few cents or less gets more digits, so that it does not read as nothing. */
export function dollars(cost: number): string {
  return `$${cost.toFixed(cost < 0.1 ? 4 : 2)}`;
}
