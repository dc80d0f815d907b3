/** Numbers from 0 to 1, by a linear congruential generator. */
export function dice(seed) {
  let state = seed >>> 0;
  const roll = () => (state = (Math.imul(state, 1664525) + 1013904223) >>> 0) / 2 ** 32;
  const between = (low, high) => low + Math.floor(roll() * (high - low + 1));
  return {
    roll,
    between,
    chance: (share) => roll() < share,
    pick: (items) => items[between(0, items.length - 1)],
  };
}
