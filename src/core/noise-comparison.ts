import tQuantile from '@stdlib/stats-base-dists-t-quantile';
import { mean, median, sum } from 'simple-statistics';
import { betterBy, gain, type Direction } from './direction.js';
import type { Noise } from './noise-baseline.js';
import { fairReadings, pooledWobbles, type Gauge, type Samples } from './noise-gauge.js';
import { roughDeviation, spreadAt, wobblesOf, type Spread } from './noise-spread.js';

/** In the metric's units; positive is better. `low` and `high` bound a 95% interval where sampled. */
export interface Gain {
  estimate: number;
  low: number | null;
  high: number | null;
}

export type Move = { measure: 'candidate' | 'incumbent' } | { improved: boolean; value: number; gain: Gain };

const K = {
  screen: 0.5,
  later: 0.9,
  moved: 2,
  stale: 4,
  worse: 1.5,
  min: 3,
  max: 8,
  clip: 2,
  p: 0.995,
  local: 0.8,
};

export function nextMove(direction: Direction, noise: Noise, gauge: Gauge, samples: Samples): Move {
  const known = [...gauge.incumbent, ...samples.incumbent];
  if (known.length === 0) return { measure: 'incumbent' };
  if (noise.mode === 'sampled') return sample(direction, gauge, samples);
  const reference = median(known);
  return {
    improved: betterBy(direction, reference, samples.first, noise.floor),
    value: samples.first,
    gain: { estimate: gain(direction, reference, samples.first), low: null, high: null },
  };
}

function sample(direction: Direction, gauge: Gauge, samples: Samples): Move {
  const { first, candidate, incumbent } = samples;
  const known = [...gauge.incumbent, ...incumbent].slice(-8);
  const spread = spreadAt(median(known), pooledWobbles(gauge, samples));
  const sd = spread.deviation;
  const moved = incumbent.length > 0 && Math.abs(median(incumbent) - median(known)) > K.moved * sd;
  const reference = moved ? median(incumbent) : median(known);
  const lead = gain(direction, reference, median([first, ...candidate]));
  const pairs = candidate.length;
  const differences = candidate.map((reading, index) =>
    gain(direction, incumbent[index] ?? reference, reading),
  );
  const local = roughDeviation([...wobblesOf(candidate), ...wobblesOf(incumbent)]);
  const unit = Math.SQRT2 * Math.max(sd, K.local * local);
  const end = (improved: boolean): Move => ({
    improved,
    value: median(fairReadings(samples)),
    gain: interval(pairs > 0 ? differences : [lead], unit, spread),
  });

  if (pairs > 0 && incumbent.length > pairs) return { measure: 'candidate' };
  if (pairs >= K.min) {
    const evidence = sum(differences.map((d) => (d === 0 ? 0 : clamp(d / unit, K.clip)))) / Math.sqrt(pairs);
    if (evidence >= tQuantile(K.p, Math.max(spread.freedom, 2))) return end(true);
    if (pairs >= K.max) return end(false);
  }
  if (lead > (pairs === 0 ? K.screen : K.later) * sd) {
    return { measure: incumbent.length > pairs ? 'candidate' : 'incumbent' };
  }
  if (incumbent.length === 0 && (gauge.age >= K.stale || lead < -K.worse * sd))
    return { measure: 'incumbent' };
  return end(false);
}

function interval(differences: number[], unit: number, spread: Spread): Gain {
  const middle = median(differences);
  const estimate = middle + mean(differences.map((d) => clamp(d - middle, K.clip * unit)));
  const margin = (tQuantile(0.975, Math.max(spread.freedom, 1)) * unit) / Math.sqrt(differences.length);
  return { estimate, low: estimate - margin, high: estimate + margin };
}

const clamp = (value: number, limit: number) => Math.max(-limit, Math.min(limit, value));
