const CANDIDATES = 100;
const GAIN_EVERY = 5;
const GAIN_DEVIATIONS = 3;
const START = 1000;
const DEVIATION = 10;
const EVALUATION_MS = 1000;

/**
 * Each machine turns a commit's true cost into a reading. All have the standard deviation DEVIATION at
 * the cost START, not counting outliers, load or rounding. Where noise `scales` with the cost, so do gains.
 */
const MACHINES = {
  normal: { start: (random) => (cost) => cost + DEVIATION * normal(random) },
  logNormal: {
    scales: true,
    // A delay whose logarithm has a deviation of 0.75: a long tail on the slow side.
    start: (random) => (cost) => {
      const variance = Math.expm1(0.75 ** 2) * Math.exp(0.75 ** 2);
      const delay = Math.exp(0.75 * normal(random)) / Math.sqrt(variance);
      return cost * (1 + (DEVIATION / START) * delay);
    },
  },
  outliers: {
    // One run in twenty is slower by 5 to 20 deviations.
    start: (random) => (cost) =>
      cost + DEVIATION * (normal(random) + (random() < 0.05 ? 5 + 15 * random() : 0)),
  },
  drift: {
    // The load swings by 5 deviations either way, about once a night.
    start: (random) => {
      let phase = 2 * Math.PI * random();
      return (cost) => cost + DEVIATION * (normal(random) + 5 * Math.sin((phase += (2 * Math.PI) / 300)));
    },
  },
  loadSteps: {
    scales: true,
    // Another job starts or ends about every 50 runs. While it runs, all takes 30% longer.
    start: (random) => {
      let busy = false;
      return (cost) => {
        if (random() < 1 / 50) busy = !busy;
        return cost * (busy ? 1.3 : 1) * (1 + (DEVIATION / START) * normal(random));
      };
    },
  },
  coarseTimer: {
    // It ticks every 2 deviations, so ties are common.
    start: (random) => {
      const offset = random();
      return (cost) => 2 * DEVIATION * Math.floor((cost / DEVIATION + normal(random)) / 2 + offset);
    },
  },
  deterministic: { start: () => (cost) => cost },
};

/**
 * Runs `rule`, the noise module, through nights of 100 candidates on each simulated machine: `nights` in
 * which no candidate gains, and as many in which every fifth gains 3 standard deviations. Per machine:
 *
 * - `falseKeepRate`: the share of candidates that were kept in the nights without gains
 * - `falseKeepRateWithGains`: the share of the no-gain candidates that were kept in the other nights
 * - `gainKeepRate`: the share of real gains that were kept
 * - `evaluationsWithoutGains`, `evaluationsWithGains`: per candidate, the baseline's readings included
 * - `candidateEvaluations`: per candidate over all nights, without the baseline's readings
 */
export function simulateNoise(rule, { nights = 1000, seed = 1 } = {}) {
  const figures = Object.entries(MACHINES).map(([name, machine]) => {
    const random = seededRandom(seed);
    const [barren, fruitful] = [Infinity, GAIN_EVERY].map((gainEvery) => {
      const tally = newTally();
      for (let night = 0; night < nights; night++) {
        simulateNight(rule, machine.start(random), tally, (index, cost) => {
          if (index % gainEvery !== 0) return cost;
          return cost - GAIN_DEVIATIONS * DEVIATION * (machine.scales ? cost / START : 1);
        });
      }
      return tally;
    });
    return [name, summarise(barren, fruitful, nights * CANDIDATES)];
  });
  return Object.fromEntries(figures);
}

/** Judges one candidate as the loop does. `read('candidate' | 'incumbent')` takes a reading. */
export function judge(rule, direction, noise, gauge, read) {
  const samples = { first: read('candidate'), candidate: [], incumbent: [] };
  for (;;) {
    const move = rule.nextMove(direction, noise, gauge, samples);
    if (!('measure' in move))
      return { ...move, samples, gauge: rule.remember(gauge, samples, move.improved) };
    samples[move.measure].push(read(move.measure));
  }
}

/** A draw from the standard normal distribution. */
export function normal(random) {
  return Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random());
}

/** Uniform draws from [0, 1), by the Lehmer generator. */
export function seededRandom(seed) {
  const modulus = 2 ** 31 - 1;
  let state = 1 + ((seed * 1_000_003) % (modulus - 1));
  return () => (state = (state * 48_271) % modulus) / modulus;
}

function simulateNight(rule, measure, tally, propose) {
  const costs = { incumbent: START, candidate: START };
  const readings = [];
  do readings.push(measure(costs.incumbent));
  while (rule.wantsBaselineReading('auto', readings, EVALUATION_MS));
  tally.baselineEvaluations += readings.length;

  const { noise } = rule.calibrate('auto', readings, EVALUATION_MS);
  let gauge = rule.newGauge(noise, readings);
  for (let index = 1; index <= CANDIDATES; index++) {
    costs.candidate = propose(index, costs.incumbent);
    const result = judge(rule, 'min', noise, gauge, (commit) => {
      tally.evaluations++;
      return measure(costs[commit]);
    });
    const kind = costs.candidate < costs.incumbent ? tally.gains : tally.others;
    kind.tried++;
    gauge = result.gauge;
    if (result.improved) {
      kind.kept++;
      costs.incumbent = costs.candidate;
    }
  }
}

function newTally() {
  return {
    baselineEvaluations: 0,
    evaluations: 0,
    gains: { tried: 0, kept: 0 },
    others: { tried: 0, kept: 0 },
  };
}

function summarise(barren, fruitful, candidates) {
  const keepRate = ({ tried, kept }) => kept / tried;
  const cost = (tally) => (tally.baselineEvaluations + tally.evaluations) / candidates;
  return {
    falseKeepRate: keepRate(barren.others),
    falseKeepRateWithGains: keepRate(fruitful.others),
    gainKeepRate: keepRate(fruitful.gains),
    evaluationsWithoutGains: cost(barren),
    evaluationsWithGains: cost(fruitful),
    candidateEvaluations: (barren.evaluations + fruitful.evaluations) / (2 * candidates),
  };
}
