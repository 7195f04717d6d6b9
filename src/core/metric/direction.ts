export type Direction = 'min' | 'max';

/** How much better `to` is than `from`. Negative when it is worse. */
export function gain(direction: Direction, from: number, to: number): number {
  return direction === 'max' ? to - from : from - to;
}

/**
 * Whether `to` is better than `from` by more than `margin`. In binary, 0.8 - 0.7 exceeds 0.1, so a
 * difference within rounding error of the margin counts as equal to it.
 */
export function betterBy(direction: Direction, from: number, to: number, margin: number): boolean {
  const rounding = margin === 0 ? 0 : 4 * Number.EPSILON * Math.max(Math.abs(from), Math.abs(to));
  return gain(direction, from, to) > margin + rounding;
}
