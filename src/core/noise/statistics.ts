import * as plain from 'simple-statistics';
import { finite } from '../metric/direction.js';

// The usual statistics, for a metric of any size: sums and squares of very large or small doubles overflow or vanish.

type Statistic = (values: number[]) => number;

export const allEqual = (values: number[]): boolean => values.every((value) => value === values[0]);

export const median = atAnyScale(plain.median);
export const medianDeviation = atAnyScale(plain.medianAbsoluteDeviation);
export const rootMeanSquare = atAnyScale(plain.rootMeanSquare);
// The mean of equal values can be off by a rounding error, which would pass for noise.
export const mean = atAnyScale((values) => (allEqual(values) ? (values[0] ?? 0) : plain.mean(values)));
export const standardDeviation = atAnyScale((values) =>
  allEqual(values) ? 0 : plain.sampleStandardDeviation(values),
);

/** Dividing by a power of two loses no digit. */
function atAnyScale(statistic: Statistic): Statistic {
  return (values) => {
    const largest = values.reduce((most, value) => Math.max(most, Math.abs(value)), 0);
    if (largest === 0 || (largest > 1e-100 && largest < 1e100)) return statistic(values);
    const unit = 2 ** Math.min(1023, Math.floor(Math.log2(largest)));
    return finite(unit * statistic(values.map((value) => value / unit)));
  };
}
