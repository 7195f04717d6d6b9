// The figures of many simulated nights. Each benchmark gives rows of measure, figure and target.
import { sum } from 'simple-statistics';
import { MACHINES } from './machines.js';
import { simulateNight, simulatePlainLoop } from './nights.js';

const NOISY = Object.keys(MACHINES).filter((name) => name !== 'deterministic');

/** A deviation is 10 on every machine, at the baseline. */
const NOISE_RULES = {
  'measured noise': { noise_floor: 'auto', evaluationMs: 30_000 },
  'a floor of 0': { noise_floor: 0 },
  'a floor of 1 deviation': { noise_floor: 10, evaluationMs: 300_000 },
  'too slow to measure the noise': { evaluationMs: 15 * 60_000 },
};

/** By the seconds that an evaluation takes. Slow ones make a night's result vary more, and cost less to simulate. */
const TIMES = { 3: 0.5, 30: 1, 300: 4 };

const GAIN_TARGETS = [
  ['small', 3, 1.6, 10],
  ['small', 30, 1.3, 20],
  ['small', 300, 1, 30],
  ['large', 3, 1, 10],
  ['large', 30, 1.05, 10],
  ['large', 300, 1.05, 10],
];

/** Each figure rests on a multiple of `nights`: more where nights are quick to simulate, or the event is rare. */
export async function benchNights({ nights = 100, seed = 1, log = () => {} } = {}) {
  const rows = [];
  for (const part of [gainRows, falseKeepRows, falseShippedRows, auditRows, deterministicRows]) {
    const more = await part(nights, seed);
    more.forEach((row) => log(row));
    rows.push(...more);
  }
  return rows;
}

/** True gain on the branch over the plain loop's in the same time, and the share of kept steps that gain nothing. */
export async function measureGain(settings, nights, seed) {
  const results = await simulate(settings, nights, seed);
  const kept = results.flatMap((night) => night.kept);
  const plain = results.flatMap((night) => simulatePlainLoop(settings, night.seed, night.tookMs));
  return {
    ratio: sum(kept) / sum(plain),
    noGain: kept.filter((gain) => gain <= 0).length / kept.length,
    evaluations: total(results, 'evaluations') / total(results, 'candidates'),
  };
}

/** Of nights in which no idea gains and the gate fails one run in five. */
export async function measureBarren(settings, nights, seed) {
  const results = await simulate({ ...settings, ideas: 'none', gateFailure: 0.2 }, nights, seed);
  return {
    shipped: shareOf(results, ({ review }) => review.verdict === 'SHIPPED'),
    kept: results.flatMap(({ kept }) => kept).length / total(results, 'candidates'),
    evaluations: total(results, 'evaluations') / total(results, 'candidates'),
  };
}

/** Of nights with gains: how many that gain 3 deviations end STUCK, and how many audits' intervals hold the truth. */
export async function measureAudits(variants, nights, seed) {
  const results = [];
  for (const settings of variants) results.push(...(await simulate(settings, nights, seed)));
  const gainful = results.filter(({ kept }) => sum(kept) >= 3);
  const bounded = results.filter(({ review }) => typeof review.audit.gain?.low === 'number');
  return {
    gainful: gainful.length,
    stuck: shareOf(gainful, ({ review }) => review.verdict === 'STUCK'),
    shipped: shareOf(gainful, ({ review }) => review.verdict === 'SHIPPED'),
    intervals: bounded.length,
    covered: shareOf(bounded, holdsTruth),
  };
}

/** Where the load scales every cost, the true gain is a share, as in the figure that the review quotes. */
function holdsTruth({ settings, kept, review: { audit } }) {
  const { costOf, scales } = MACHINES[settings.machine];
  const truth = (costOf(0) - costOf(sum(kept))) * (scales ? audit.base / costOf(0) : 1);
  return audit.gain.low <= truth && truth <= audit.gain.high;
}

async function gainRows(nights, seed) {
  const rows = [];
  for (const [ideas, seconds, target, mostNoGain] of GAIN_TARGETS) {
    const { ratio, noGain } = await measureGain(
      { ideas, evaluationMs: 1000 * seconds },
      nights * TIMES[seconds],
      seed,
    );
    const night = `${ideas} gains, ${seconds} s an evaluation`;
    rows.push(
      [`${night}: true gain over the plain loop's`, ratio.toFixed(2), `at least ${target}`],
      [`${night}: kept steps with no gain`, percent(noGain), `at most ${mostNoGain}%`],
    );
  }
  for (const machine of ['outliers', 'drift', 'load steps']) {
    const { ratio } = await measureGain({ machine }, nights * TIMES[3], seed);
    rows.push([
      `${machine}, small gains, 3 s: true gain over the plain loop's`,
      ratio.toFixed(2),
      'at least 1.3',
    ]);
  }
  const { ratio } = await measureGain({ agentLoad: 20 }, nights * TIMES[3], seed);
  rows.push(["a busy agent, small gains, 3 s: true gain over the plain loop's", ratio.toFixed(2), '']);
  return rows;
}

async function falseKeepRows(nights, seed) {
  const rows = [];
  for (const machine of NOISY) {
    const shares = [];
    for (const seconds of [3, 30, 300])
      shares.push(
        (await measureBarren({ machine, evaluationMs: 1000 * seconds }, (nights * TIMES[seconds]) / 2, seed))
          .kept,
      );
    const measure = `${machine}: candidates that reach the branch with no real gain, at 3, 30 and 300 s`;
    rows.push([measure, shares.map(percent).join(', '), 'at most 0.5%']);
  }
  return rows;
}

async function falseShippedRows(nights, seed) {
  const rows = [];
  for (const machine of Object.keys(MACHINES)) {
    for (const [rule, settings] of Object.entries(NOISE_RULES)) {
      // Elsewhere hardly anything is kept, so hardly a night gets as far as an audit.
      const keepsLuck = settings.noise_floor !== 'auto' && machine !== 'deterministic';
      const count = (keepsLuck ? 5 : 1) * nights;
      const { shipped } = await measureBarren({ ...settings, machine }, count, seed);
      rows.push([
        `${machine}, ${rule}: of ${count} nights with no real gain, SHIPPED`,
        percent(shipped),
        'at most 1%',
      ]);
    }
  }
  return rows;
}

async function auditRows(nights, seed) {
  const rows = [];
  for (const machine of NOISY) {
    const variants = ['small', 'rare'].flatMap((ideas) =>
      [{ evaluationMs: 30_000 }, { evaluationMs: 300_000 }, { noise_floor: 10 }].map((rule) => ({
        ...rule,
        ideas,
        machine,
      })),
    );
    const { gainful, stuck, shipped, intervals, covered } = await measureAudits(variants, nights, seed);
    rows.push(
      [`${machine}: of ${gainful} nights that gain 3 deviations, STUCK`, percent(stuck), 'at most 1%'],
      [`${machine}: of the same nights, SHIPPED`, percent(shipped), ''],
      [
        `${machine}: of ${intervals} audit intervals, those that hold the true gain`,
        percent(covered),
        'at least 93%',
      ],
    );
  }
  return rows;
}

async function deterministicRows(nights, seed) {
  const [barren, fruitful] = [
    await measureGain({ machine: 'deterministic', ideas: 'none' }, nights / 10, seed),
    await measureGain({ machine: 'deterministic' }, nights / 10, seed),
  ];
  return [
    ['deterministic: evaluations a candidate that does not gain', barren.evaluations.toFixed(2), 'exactly 1'],
    ['deterministic: evaluations a candidate, where 30% gain', fruitful.evaluations.toFixed(2), ''],
  ];
}

/** Each kind of night has seeds of its own, so that the figures are independent. */
async function simulate(settings, nights, name) {
  const results = [];
  for (let index = 0; index < nights; index++) {
    const seed = `${name} ${JSON.stringify(settings)} ${index}`;
    const { review, ...night } = await simulateNight(settings, seed);
    results.push({ ...night, settings, seed, review: { verdict: review.verdict, audit: review.audit } });
  }
  return results;
}

const total = (results, key) => sum(results.map((night) => night[key]));
const shareOf = (results, test) => results.filter(test).length / results.length;
const percent = (share) => `${(100 * share).toFixed(2)}%`;
