import { Client, Connection } from '@temporalio/client';
import { execa } from 'execa';
import { randomBytes } from 'node:crypto';
import { chmodSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, inject, test } from 'vitest';
import which from 'which';
import { read, readJson, scratchFolder, writeFiles } from '../support/files.js';
import { makeHome, until } from '../support/home.js';
import { callsOf, hold, isHeld, makeProject, release, SCALAR, setScore } from '../support/project.js';
import { isReady } from '../support/worker.js';
import { firstRelease } from './first-release.js';

// The real first release is killed at work, and this one takes over its workflows.

const connection = Connection.lazy({ address: inject('shared').address });
const client = new Client({ connection });
let oldCli;
beforeAll(async () => void (oldCli = await firstRelease()), 900_000);
afterAll(() => connection.close());

const runOld = (env, ...args) =>
  execa(process.execPath, [oldCli, ...args], {
    env,
    extendEnv: false,
    reject: false,
    all: true,
    stdin: 'ignore',
  });

async function kill(child) {
  child.kill('SIGKILL');
  await child;
}

/** Three gains. The second is held in its proposal, or between its split A, which is then paid for, and its split B. */
function nightHeldIn(step, goal = {}) {
  const holdB = step === 'evaluation' ? `if grep -q 12 score.txt; then ${hold(step)}; fi` : ':';
  return makeProject({
    goal: {
      scalar: { ...SCALAR, extract_cmd: 'cat score.txt >> "$PROBE/measured"; sh eval.sh' },
      holdout: { validation_cmd: `${holdB}; sh eval.sh` },
      ...goal,
    },
    steps: [setScore(11), `${step === 'proposal' ? hold(step) : ':'}; ${setScore(12)}`, setScore(13)],
  });
}

function expectNothingPaidTwice(project, night, step) {
  expect(night.decisions).toEqual(['accept', 'accept', 'accept']);
  const again = step === 'proposal' ? ['propose-2'] : [];
  expect(callsOf(project)).toEqual(['bootstrap-0', 'propose-1', 'propose-2', ...again, 'propose-3']);
  // The audit then measures the base and the tip afresh.
  expect(read(project.probe, 'measured')).toMatch(/^10\n11\n12\n13\n(10\n|13\n)+$/);
  expect(night.ledger.filter(({ kind }) => kind === 'stop')).toHaveLength(1);
}

const hintsIn = ({ dir }) => read(dir, 'inbox.md').match(/hint-\w+/g);

describe.concurrent('under `run`', () => {
  test.for(['evaluation', 'proposal'])('a night killed in its %s goes on', async (step) => {
    const home = makeHome();
    const project = nightHeldIn(step);
    const night = home.records(project.id);
    const handle = client.workflow.getHandle(project.id);
    const old = runOld(home.env, 'run', ...project.flags);
    await until(() => isHeld(project, step), 200_000);
    const waiting = handle.result();
    // The old worker has no updates, so this goes as a signal.
    expect((await home.cli('inject', project.id, 'hint-saved')).exitCode).toBe(0);
    await until(() => hintsIn(night));
    await kill(old);
    expect((await home.cli('inject', project.id, 'hint-waiting')).stdout).toContain('No worker is running');
    release(project, step);

    const { exitCode, all } = await home.cli('resume', project.id);
    expect(exitCode, all).toBe(1);
    expect(all).toContain('Taking over from the earlier release');
    expect(await waiting).toMatchObject({ id: project.id, status: 'completed', best_metric: 13 });
    expectNothingPaidTwice(project, night, step);
    expect(hintsIn(night)).toEqual(['hint-saved', 'hint-waiting']);
    expect(read(project.probe, 'propose-3.md').match(/hint-\w+/g)).toEqual(['hint-saved', 'hint-waiting']);
  });
});

describe('under a standing worker, whose successor is killed as it takes over', () => {
  const home = makeHome();
  const taskQueue = `queue-${randomBytes(4).toString('hex')}`;
  const gates = ['yes', 'no'].map((name) => ({ name, cmd: 'true' }));
  const oneGain = (first = ':') => makeProject({ steps: [`${first}; ${setScore(11)}`] });
  const nights = {};
  let worker;

  async function start(name, project) {
    const args = [{ workspace: project.workspace, agent_cmd: project.agent }];
    const handle = await client.workflow.start('autoloop', { workflowId: project.id, taskQueue, args });
    const result = handle.result();
    result.catch(() => undefined);
    return (nights[name] = Object.assign(home.records(project.id), project, { handle, result }));
  }

  /** A git that hangs for one run before it has a directory, and for another once its ledger has ended. */
  function hangingGit(unopened, reviewed) {
    const folder = scratchFolder('bin');
    const ledger = join(home.records(reviewed.id).dir, 'ledger.jsonl');
    writeFiles(folder, {
      git: `#!/bin/sh
case "$PWD $GIT_DIR $*" in
*${unopened.root}*) PROBE=${unopened.probe}; ${hold('git')} ;;
*${reviewed.id}*) PROBE=${reviewed.probe}; if grep -qs '"kind":"stop"' ${ledger}; then ${hold('git')}; fi ;;
esac
exec '${which.sync('git')}' "$@"`,
    });
    chmodSync(join(folder, 'git'), 0o755);
    return folder;
  }

  beforeAll(async () => {
    const [unopened, reviewed] = [oneGain(), oneGain()];
    const env = { ...home.env, PATH: `${hangingGit(unopened, reviewed)}:${home.env.PATH}` };
    const old = runOld(env, 'worker', '--task-queue', taskQueue, '--evaluations', '8');
    try {
      await isReady(old);
      await start('evaluation', nightHeldIn('evaluation'));
      await start('proposal', nightHeldIn('proposal', { aspirational_gates: gates }));
      await start('stopped', oneGain(hold('agent')));
      await start('cancelled', oneGain(hold('agent')));
      await start('limited', oneGain('[ -e "$PROBE/limit.go" ] || exit 75'));
      await start('unopened', unopened);
      await start('reviewed', reviewed);
      await (await start('paused', oneGain())).handle.signal('pause');
      const held = { evaluation: 'evaluation', proposal: 'proposal', stopped: 'agent', cancelled: 'agent' };
      for (const [name, step] of Object.entries({ ...held, unopened: 'git', reviewed: 'git' }))
        await until(() => isHeld(nights[name], step), 200_000);
      await until(() => nights.paused.state.status === 'paused' && nights.limited.state.waiting_until);
      expect((await nights.reviewed.handle.describe()).raw.pendingChildren).toHaveLength(1);
      expect(existsSync(nights.unopened.dir)).toBe(false);

      await nights.proposal.handle.signal('stop', 'not read as a stop');
      await nights.proposal.handle.signal('inject', 'hint-saved');
      await until(() => hintsIn(nights.proposal));
    } finally {
      await kill(old);
    }

    await start('untouched', oneGain());
    const signals = [
      ['pause'],
      ['inject', 'hint-waiting'],
      ['approve', 'yes'],
      ['reject', ['no']],
      ['resume', { max_tokens: 777 }],
    ];
    for (const signal of signals) await nights.proposal.handle.signal(...signal);
    await nights.unopened.handle.signal('inject', 'hint-early');
    await nights.stopped.handle.signal('stop');
    await nights.cancelled.handle.cancel();
    for (const [name, step] of [['evaluation'], ['proposal'], ['limited', 'limit']])
      release(nights[name], step ?? name);

    const doomed = home.cli('worker', '--task-queue', taskQueue);
    const hasMoved = async ({ handle }) => (await handle.describe()).runId !== handle.firstExecutionRunId;
    await until(async () => (await Promise.all(Object.values(nights).map(hasMoved))).includes(true));
    await kill(doomed);
    worker = home.cli('worker', '--task-queue', taskQueue, '--evaluations', '8');
    await isReady(worker);
  });

  afterAll(async () => {
    worker?.kill();
    expect((await worker)?.all).not.toMatch(/determinis/i);
  });

  test.for(['evaluation', 'proposal'])('a night killed in its %s goes on', async (step) => {
    expect(await nights[step].result).toMatchObject({
      id: nights[step].id,
      status: 'completed',
      best_metric: 13,
    });
    expectNothingPaidTwice(nights[step], nights[step], step);
  });

  test('each waiting signal is followed once, and in order', async () => {
    const { proposal, stopped, cancelled } = nights;
    await proposal.result;
    expect(hintsIn(proposal)).toEqual(['hint-saved', 'hint-waiting']);
    expect(readJson(proposal.dir, 'steering.json')).toMatchObject({
      hint_count: 2,
      paused: false,
      pending: [],
      declined: ['no'],
      caps: { max_tokens: 777 },
    });
    expect(proposal.ledger.filter(({ kind }) => kind === 'gate_approved')).toMatchObject([
      { gate: { name: 'yes' } },
    ]);
    expect(await stopped.result).toMatchObject({ status: 'stopped', stop_detail: 'the user stopped it' });
    expect(await cancelled.result).toMatchObject({
      status: 'stopped',
      stop_detail: 'the workflow was cancelled',
    });
    for (const night of [stopped, cancelled]) expect(callsOf(night, 'propose')).toEqual(['propose-1']);
  });

  test('a paused night stays paused until it is resumed', async () => {
    const { paused } = nights;
    await until(async () => (await paused.handle.query('status')).status === 'paused');
    expect(callsOf(paused, 'propose')).toEqual([]);
    expect((await home.cli('resume', paused.id)).exitCode).toBe(0);
    expect(await paused.result).toMatchObject({ status: 'completed', best_metric: 11 });
  });

  test.for(['limited', 'unopened', 'untouched', 'reviewed'])(
    'the %s night ends with its verdict',
    async (name) => {
      const night = nights[name];
      expect(await night.result).toMatchObject({ status: 'completed', best_metric: 11, verdict: 'PARTIAL' });
      expect(night.decisions).toEqual(['accept']);
      expect(night.ledger.filter(({ kind }) => kind === 'stop')).toHaveLength(1);
      expect(hintsIn(night)).toEqual(name === 'unopened' ? ['hint-early'] : null);
    },
  );
});
