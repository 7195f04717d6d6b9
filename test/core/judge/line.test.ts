import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { effortOf, retryFor } from '../../../src/core/judge/effort.js';
import { stepsToSettle } from '../../../src/core/judge/ratchet.js';
import { ideasIn, tipOf } from '../../../src/core/ledger/progress.js';
import { SEEDED } from '../ledgers.js';
import { add, CHEAP, DEAR, fate, inTurn, jitter, startRun } from './lab.js';

const BASELINE = [100, 101, 99, 100.5, 98.5, 101.5, 100, 99, 101, 99.5];
const veto = () => ({ veto: true, reason: 'it deletes the work', push_user: null });

/** The baseline shows a deviation of about 1. Later, it reads 100 and all else a little high and low by turns, so that no luck decides. */
async function noisyRun(given = {}) {
  const baseline = inTurn(...BASELINE);
  const run = await startRun({ noise: () => baseline(), ...given });
  const isHigh = new Map();
  run.noise = (value) => {
    isHigh.set(value, !isHigh.get(value));
    return value === 100 ? value : value + (isHigh.get(value) ? 0.3 : -0.3);
  };
  return run;
}

describe('provisional steps', () => {
  /** Where evaluations are dear, a gain is not confirmed at once. */
  async function withTwoSteps(given) {
    const run = await noisyRun({ ...DEAR, ...given });
    const records = [await run.propose(add({ a: -3 })), await run.propose(add({ a: -3 }))];
    expect(records.map(fate)).toEqual(['step', 'step']);
    return run;
  }

  test('are built on, stay off the branch, and count toward no plateau', async () => {
    const run = await withTwoSteps();
    expect([run.tip().a, run.incumbent().a]).toEqual([94, 100]);
    expect(run.progress.streaks.rejected).toBe(0);
  });

  test('go on the branch together at the last test, which is no idea of an agent', async () => {
    const run = await withTwoSteps();
    const asked = [];
    run.reviewer = ({ steps }) => void asked.push(steps);
    const record = await run.settle();
    expect(record).toMatchObject({
      verdict: 'accept',
      steps: [1, 2],
      retry_of: 2,
      parent: run.progress.baseline.commit,
    });
    expect(record.gain.estimate).toBeCloseTo(6, 0);
    expect(asked).toEqual([[1, 2]]);
    expect([run.incumbent().a, run.steps(), ideasIn(run.progress)]).toEqual([94, [], 2]);
  });

  test('are confirmed as a group during the night, once they add up', async () => {
    const run = await noisyRun(CHEAP);
    const records = [];
    do records.push(await run.propose(add({ a: -0.5 })));
    while (fate(records.at(-1)) === 'step');
    expect(records.length).toBeGreaterThan(1);
    expect(records.at(-1)).toMatchObject({
      verdict: 'accept',
      steps: records.slice(0, -1).map(({ iteration }) => iteration),
    });
    expect(run.incumbent().a).toBe(100 - 0.5 * records.length);
  });

  test('are confirmed at once where the target or the end of the run waits on them', async () => {
    const nearTarget = await withTwoSteps({ scalar: { target: 90 } });
    expect(await nearTarget.propose(add({ a: -6 }))).toMatchObject({ verdict: 'accept', steps: [1, 2] });
    const done = await withTwoSteps();
    expect(await done.propose(add({ a: -3 }), { claims_done: true })).toMatchObject({
      steps: [1, 2],
      claims_done: true,
    });
  });

  test('that were luck never reach the branch', async () => {
    const run = await noisyRun(DEAR);
    expect(fate(await run.propose({ a: inTurn(90, 100.5) }))).toBe('step');
    expect(await run.settle()).toMatchObject({ verdict: 'reject', dropped: [1] });
    expect(tipOf(run.progress)).toBe(run.progress.baseline.commit);
  });

  test('get one last test only, where it settles nothing', async () => {
    const run = await noisyRun(DEAR);
    await run.propose({ a: inTurn(90, 98.5, 100, 99.4) });
    expect(await run.settle()).toMatchObject({ verdict: 'reject', dropped: [] });
    expect([run.steps(), stepsToSettle(run.progress)]).toEqual([[1], []]);
  });

  test('all leave the line if the reviewer or B refuses the group', async () => {
    const vetoed = await withTwoSteps();
    vetoed.reviewer = veto;
    expect(await vetoed.settle()).toMatchObject({ reject_gate: 'reviewer', steps: [], dropped: [1, 2] });
    const overfitted = await noisyRun({ ...DEAR, base: { a: 100, b: 100 } });
    await overfitted.propose(add({ a: -6, b: 5 }));
    expect(await overfitted.settle()).toMatchObject({ reject_gate: 'b_regression', dropped: [1] });
    expect([vetoed.steps(), overfitted.steps()]).toEqual([[], []]);
  });

  test('one that proves harmful leaves the line, and the rest are kept without it', async () => {
    const run = await noisyRun(CHEAP);
    // The harm shows only after the change has been screened.
    let harm = -0.5;
    const harmful = (tree) => ({ ...tree, harmful: true, a: () => tree.a + harm });
    const good = (tree) => ({ ...tree, a: tree.harmful ? () => tree.a() - 8 : tree.a - 8 });
    expect(fate(await run.propose(harmful))).toBe('step');
    harm = 5;
    expect(await run.propose(good)).toMatchObject({ verdict: 'accept', steps: [], dropped: [1] });
    expect(run.incumbent()).toEqual({ a: 92 });
  });

  test('with search.provisional off there are none, and a gain is confirmed at once', async () => {
    const run = await noisyRun({ ...DEAR, search: { provisional: false } });
    expect(fate(await run.propose(add({ a: -6 })))).toBe('kept');
    expect(fate(await run.propose({ a: inTurn(85, 94) }))).toBe('no_improvement');
    expect(fate(await run.propose({}, { groundwork: 'a cache' }))).toBe('no_improvement');
    expect(run.steps()).toEqual([]);
  });
});

describe.each([
  ['a steady metric', (given) => startRun(given)],
  ['a noisy metric', noisyRun],
])('groundwork, with %s', (_, start) => {
  const lay = (run, a = 10) => run.propose(add({ a }), { groundwork: 'an index' });

  test('may dip, and is kept with the step that pays it off', async () => {
    const run = await start();
    expect(await lay(run)).toMatchObject({ provisional: true, groundwork: 'an index' });
    expect(fate(await run.propose(add({ a: -5 })))).toBe('step');
    const record = await run.propose(add({ a: -20 }));
    expect(record).toMatchObject({ verdict: 'accept', steps: [1, 2] });
    expect(record.gain.estimate).toBeCloseTo(15, 0);
  });

  test('is given up after max_groundwork steps', async () => {
    const run = await start({ search: { max_groundwork: 2 } });
    expect([fate(await lay(run)), fate(await lay(run))]).toEqual(['step', 'step']);
    const record = await lay(run);
    expect(record).toMatchObject({ provisional: false, dropped: [1, 2] });
    expect(record.reason).toContain('given up');
    expect(run.tip().a).toBe(100);
  });

  test('is given up after as many rejections', async () => {
    const run = await start();
    await lay(run);
    const left = [];
    for (let index = 0; index < 3; index++) left.push((await run.propose(add({ a: 9 + index }))).dropped);
    expect(left).toEqual([[], [], [1]]);
  });

  test('that never paid off stays off the branch when the run ends', async () => {
    const run = await start();
    await lay(run, 0);
    expect((await run.finish()).verdict).toBe('STUCK');
  });

  test('must pass the gates', async () => {
    const run = await start({ base: { a: 100, tests: true }, gates: ['tests'] });
    expect(fate(await run.propose({ tests: false }, { groundwork: 'an index' }))).toBe('gate_regression');
  });
});

describe('keep_simpler', () => {
  const on = { search: { keep_simpler: true } };
  const simpler = { simpler: true };

  test('is off by default', async () => {
    expect(fate(await (await startRun()).propose({}, simpler))).toBe('no_improvement');
  });

  test.each([
    ['steady', (given) => startRun(given)],
    ['noisy', noisyRun],
  ])('keeps what removes code and is no worse, and nothing else: %s', async (_, start) => {
    const run = await start(on);
    expect(fate(await run.propose({}))).toBe('no_improvement');
    expect(fate(await run.propose(add({ a: 3 }), simpler))).toBe('no_improvement');
    expect((await run.propose({}, simpler)).kept_for).toBe('simpler');
    expect((await run.propose(add({ a: -10 }), simpler)).kept_for).toBe('metric');
  });

  test('holds each against the best so far, so that losses do not add up', async () => {
    const run = await startRun({ ...on, scalar: { noise_floor: 5 } });
    const fates = [
      fate(await run.propose(add({ a: 3 }), simpler)),
      fate(await run.propose(add({ a: 3 }), simpler)),
    ];
    expect(fates).toEqual(['kept', 'no_improvement']);
  });

  describe('under a working line', () => {
    async function withGroundwork() {
      const run = await startRun({
        ...on,
        base: { a: 100, memory: 50 },
        guards: [{ name: 'memory', direction: 'min' }],
      });
      await run.propose(add({ a: 10, memory: -20 }), { groundwork: 'an index' });
      return run;
    }

    test('it goes on the branch without the steps, which move on top of it', async () => {
      const run = await withGroundwork();
      expect(await run.propose({ isLean: true }, simpler)).toMatchObject({
        kept_for: 'simpler',
        steps: [],
        guards: { memory: 50 },
      });
      expect(run.incumbent()).toEqual({ a: 100, memory: 50, isLean: true });
      expect(run.tip()).toEqual({ a: 110, memory: 30, isLean: true });
    });

    test('it is not kept if it conflicts, or breaks a guard, without them', async () => {
      const run = await withGroundwork();
      expect((await run.propose(add({ memory: 10 }), simpler)).verdict).toBe('reject');
      run.conflicts = true;
      expect((await run.propose({}, simpler)).verdict).toBe('reject');
    });
  });
});

describe('near misses', () => {
  async function withNearMiss() {
    const run = await noisyRun({ ...CHEAP, ideaMs: 60_000 });
    const record = await run.propose(add({ a: -0.45 }));
    expect(record).toMatchObject({ reject_gate: 'no_improvement', provisional: false, inconclusive: true });
    expect(record.reason).toContain('inconclusive');
    return run;
  }

  test('are offered for a retry when there is time, and plain losers are not', async () => {
    const run = await withNearMiss();
    expect((await run.propose(add({ a: 5 }))).inconclusive).toBe(false);
    const retry = (idleMs, underWay = [], rules = run.rules) =>
      retryFor(run.progress, rules, idleMs, underWay)?.miss.iteration;
    expect(retry(60_000)).toBe(1);
    expect([retry(5000), retry(60_000, [1]), retry(60_000, [], { ...run.rules, overlap: false })]).toEqual([
      undefined,
      undefined,
      undefined,
    ]);
  });

  test('are tried twice at most, and spend no iteration', async () => {
    const run = await withNearMiss();
    for (let retry; (retry = retryFor(run.progress, run.rules, 60_000, []));)
      await run.propose(add({ a: -0.1 }), {
        retry_of: 1,
        agent_ms: null,
        budget: retry.budget,
        earlier: { mean: retry.miss.gain, error: retry.miss.error },
      });
    expect(run.progress.last.iteration).toBeOneOf([2, 3]);
    expect([ideasIn(run.progress), run.progress.streaks.rejected]).toEqual([1, 1]);
  });

  test('become a step where the earlier readings and the new ones add up to enough', async () => {
    const [alone, helped] = [await withNearMiss(), await withNearMiss()];
    expect(fate(await alone.propose(add({ a: -0.3 }), { retry_of: 1 }))).toBe('no_improvement');
    expect(
      fate(await helped.propose(add({ a: -0.3 }), { retry_of: 1, earlier: { mean: 0.4, error: 0.2 } })),
    ).toBe('step');
    expect(helped.progress.nearMisses).toEqual([]);
  });
});

describe('measuring while the agent thinks', () => {
  test('the next agent starts after one whole pair: on the candidate if it is far ahead, else on the tip', async () => {
    const run = await noisyRun(CHEAP);
    await run.propose(add({ a: 1 }));
    expect(run.handOvers).toEqual([{ commit: run.progress.baseline.commit, after: 2 }]);
    const { commit } = await run.propose(add({ a: -10 }));
    expect(run.handOvers[0]).toEqual({ commit, after: 2 });
  });

  test.each([
    ['the metric is steady', () => startRun(CHEAP), {}],
    ['the agent is quick', () => noisyRun(), {}],
    ['search.overlap is off', () => noisyRun({ ...CHEAP, search: { overlap: false } }), {}],
    ['the candidate is groundwork', () => noisyRun(CHEAP), { groundwork: 'an index' }],
    ['the agent says that the work is done', () => noisyRun(CHEAP), { claims_done: true }],
  ])('it waits for the decision where %s', async (_, start, claims) => {
    const run = await start();
    await run.propose(add({ a: 1 }), claims);
    expect(run.handOvers).toEqual([]);
  });

  /** Which of 80 candidates were screened beside an agent, where readings then have the deviation that `loadAt` gives. */
  async function overlapsUnder(loadAt, rules = {}) {
    const run = await noisyRun(CHEAP);
    Object.assign(run.rules, rules);
    const draw = jitter();
    const overlaps = [];
    run.noise = (value) => value + draw(0) * (run.handOvers.length > 0 ? loadAt(overlaps.length) : 1);
    while (overlaps.length < 80) overlaps.push((await run.propose(add({ a: 1 }))).overlapped);
    return overlaps;
  }

  test('an agent that makes the readings much noisier waits for them, but for a trial now and then', async () => {
    const trials = (await overlapsUnder(() => 8)).slice(10).filter(Boolean).length;
    expect(trials).toBeGreaterThan(0);
    expect(trials).toBeLessThan(15);
  });

  test('overlap goes on if the agent adds no noise, or if other agents would be at work anyway', async () => {
    expect(await overlapsUnder(() => 1)).not.toContain(false);
    expect(await overlapsUnder(() => 8, { parallel: 2 })).not.toContain(false);
  });

  test('overlap comes back once the agent has stopped adding noise', async () => {
    const overlaps = await overlapsUnder((candidates) => (candidates < 5 ? 8 : 1));
    expect(overlaps).toContain(false);
    expect(overlaps.slice(-10)).not.toContain(false);
  });

  test('the more evaluations an idea is worth, the more are spent on it', async () => {
    const { progress, rules } = await noisyRun(CHEAP);
    const worth = (agentMs, parallel = 1) => effortOf(progress, { ...rules, parallel }, agentMs).evaluations;
    expect(worth(300_000)).toBeCloseTo(2 * worth(150_000));
    expect(worth(300_000, 2)).toBe(worth(150_000));
  });
});

test('the branch and the line hold exactly the changes that the records say', async () => {
  const idea = fc.record({
    effect: fc.constantFrom(-6, -2, -1, -0.5, 0, 0, 1, 4),
    simpler: fc.constantFrom(false, false, true),
    groundwork: fc.constantFrom(null, null, null, null, 'an index'),
    isVetoed: fc.constantFrom(false, false, false, true),
    // It changes the effects of all that came before, as a different load may.
    turn: fc.constantFrom(1, 1, 1, 1, -2),
  });
  const night = fc.record({
    seed: fc.nat(),
    costs: fc.constantFrom({}, { ideaMs: 180_000, evaluationMs: 30_000 }, DEAR),
    ideas: fc.array(idea, { maxLength: 15, size: 'max' }),
  });
  const check = async ({ seed, costs, ideas }) => {
    const run = await startRun({
      ...costs,
      base: { a: 100, changes: [] },
      noise: jitter(seed),
      search: { keep_simpler: true },
    });
    const [effects, kept] = [[0], []];
    const follow = ({ verdict, steps, iteration, retry_of }) => {
      if (verdict === 'accept') kept.push(...steps, ...(retry_of === null ? [iteration] : []));
      expect(run.incumbent().changes).toEqual(kept);
      expect(run.tip().changes).toEqual([...kept, ...run.steps()]);
    };
    for (const { effect, isVetoed, turn, ...claims } of ideas) {
      effects[effects.length - 1] *= turn;
      const number = effects.push(effect) - 1;
      run.reviewer = isVetoed ? veto : null;
      const change = (tree) => {
        const changes = [...tree.changes, number];
        return { changes, a: () => changes.reduce((sum, index) => sum + effects[index], 100) };
      };
      follow(await run.propose(change, claims));
    }
    if (stepsToSettle(run.progress).length > 0) follow(await run.settle());
  };
  await fc.assert(fc.asyncProperty(night, check), SEEDED);
});
