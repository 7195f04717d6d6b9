export type Direction = 'min' | 'max';

/** How much better `to` is than `from`. Negative when it is worse. */
export function gain(direction: Direction, from: number, to: number): number {
  return finite(direction === 'max' ? to - from : from - to);
}

/** The value that is better than `from` by `amount`. */
export const improvedBy = (direction: Direction, from: number, amount: number): number =>
  finite(direction === 'max' ? from + amount : from - amount);

/** The difference of two finite numbers can overflow, and JSON has no infinity. */
export const finite = (value: number): number =>
  Math.max(-Number.MAX_VALUE, Math.min(Number.MAX_VALUE, value));

/**
 * Whether `to` is better than `from` by more than `margin`. In binary, 0.8 - 0.7 exceeds 0.1, so a
 * difference within rounding error of the margin counts as equal to it.
 */
export function betterBy(direction: Direction, from: number, to: number, margin: number): boolean {
  const rounding = margin === 0 ? 0 : 4 * Number.EPSILON * Math.max(Math.abs(from), Math.abs(to));
  return gain(direction, from, to) > margin + rounding;
}
