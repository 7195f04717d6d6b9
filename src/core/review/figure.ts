import type { Gain } from '../ledger/records.js';
import { formatMovement } from '../run/wording.js';
import { formatNumber, oneLine } from '../text.js';
import { percentOf } from './percent.js';

/** The one figure that a user quotes: "cpu_ms 8.8 to 7.24, 17.7% better [15.9, 19.4]". The interval is of 95%. */
export function describeFigure(
  name: string,
  { from, to, gain }: { from: number; to: number; gain: Gain },
): string {
  const moved = formatMovement(from, to);
  const start = `${oneLine(name, 120)} ${moved.from} to ${moved.to}`;
  const { estimate, low, high } = gain;
  const hasInterval = low !== null && high !== null && low !== high;
  if (estimate === 0 && !hasInterval) return `${start}, unchanged`;

  const percent = percentOf(estimate, from);
  const sign = estimate < 0 ? -1 : 1;
  const places = percent === null ? 0 : placesFor(Math.abs(percent));
  const show = (value: number) =>
    percent === null
      ? formatNumber(Number((sign * value).toPrecision(3)))
      : (sign * (percentOf(value, from) ?? 0)).toFixed(places);
  const interval = hasInterval ? ` [${(sign > 0 ? [low, high] : [high, low]).map(show).join(', ')}]` : '';
  return `${start}, ${show(estimate)}${percent === null ? '' : '%'} ${sign > 0 ? 'better' : 'worse'}${interval}`;
}

/** One decimal, and more where that would round a gain to nothing, or a part to the whole. */
function placesFor(percent: number): number {
  const nearest = Math.min(percent, Math.abs(100 - percent));
  return nearest === 0 || nearest >= 1 ? 1 : Math.min(10, 1 - Math.floor(Math.log10(nearest)));
}
