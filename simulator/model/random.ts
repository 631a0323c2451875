/** Draws a number from 0 up to, but not including, 1. */
export type Random = () => number;

/** A linear congruential generator: enough to make faults and customers repeatable. */
export function seededRandom(seed: number): Random {
  // Scrambled first, or neighbouring seeds would begin with nearly the same draw.
  let state = Math.imul(seed + 1, 0x9e3779b1);
  return () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return state / 2 ** 32;
  };
}
