import { describe, expect, test } from 'vitest';
import { read, readJson } from '../support/files.js';
import { makeHome } from '../support/home.js';
import { git, makeProject, SCALAR } from '../support/project.js';
import { isReady, useWorker } from '../support/worker.js';

const { run, taskQueue } = useWorker({ flags: [] });

/** The sum of the parts, with noise of a deviation of 10. Each reading signs the log. */
const NOISY = {
  files: {
    'part-0': '1000\n',
    'eval.sh': `cat part-* | awk -v seed=$(od -An -N3 -tu4 /dev/urandom | tr -d ' ') '
      { sum += $1 } END { srand(seed); for (i = 0; i < 12; i++) sum += 10 * (rand() - 0.5); print "score: " sum }'\n`,
  },
  scalar: { ...SCALAR, noise_floor: 'auto', extract_cmd: 'echo measured >> $PROBE/log; sh eval.sh' },
};
const addPart = (gain, index) => `echo ${gain} > part-agent-${index}`;
const trueGain = (night) =>
  git(night.root, 'grep', '-h', '', night.status.branch, '--', 'part-*')
    .split('\n')
    .reduce((sum, part) => sum + Number(part), -1000);

/** Retries take numbers too, so the agent goes by how often it has been called. */
const inTurn = (gains, before = '') =>
  `${before} n=$(grep -c propose "$PROBE/calls"); case $n in ${gains.map((gain, index) => `${index + 1}) ${addPart(gain, index)};;`).join(' ')} esac`;

function expectSound(night, ideas) {
  expect(readJson(night.dir, 'review.json').malformed).toEqual([]);
  expect(night.iterations.filter(({ retry_of }) => !retry_of)).toHaveLength(ideas);
  expect(night.status.stop_reason).toBe('budget_or_iteration_cap');
  expect(git(night.root, 'rev-parse', night.status.branch)).toBe(
    night.iterations.findLast(({ verdict }) => verdict === 'accept').commit,
  );
}

describe('a noisy night', () => {
  test('measures while the next agent thinks, keeps the gains and drops the losses', async () => {
    const gains = [80, -80, 12, 12, 0, 12, 12, 80];
    const night = await run({
      files: NOISY.files,
      goal: { scalar: NOISY.scalar, audit: {}, termination: { max_iters: gains.length } },
      phases: { propose: inTurn(gains, 'echo began >> "$PROBE/log"; sleep 4; echo ended >> "$PROBE/log";') },
    });
    expectSound(night, gains.length);
    expect(trueGain(night)).toBeGreaterThanOrEqual(160);
    expect(read(night.probe, 'log')).toMatch(/began\n(measured\n)+ended/);
    const { audit } = readJson(night.dir, 'review.json');
    expect(Math.abs(audit.gain.estimate - trueGain(night))).toBeLessThan(30);
  });

  test('never measures beside an agent where the goal forbids it, even with parallel agents', async () => {
    const night = await run(
      {
        files: NOISY.files,
        goal: { scalar: NOISY.scalar, search: { overlap: false }, termination: { max_iters: 4 } },
        phases: {
          propose:
            'echo began >> "$PROBE/log"; sleep $((AUTOLOOP_ITER % 2 * 2 + 1)); echo 80 > part-$AUTOLOOP_ITER; echo ended >> "$PROBE/log"',
        },
      },
      { parallel: 2 },
    );
    expectSound(night, 4);
    expect(trueGain(night)).toBe(320);
    let agents = 0;
    for (const line of read(night.probe, 'log').trim().split('\n')) {
      agents += { began: 1, ended: -1, measured: 0 }[line];
      if (line === 'measured') expect(agents).toBe(0);
    }
  });

  test('is confirmed and audited on evaluation workers, with parallel agents', async ({ onTestFinished }) => {
    const queue = `${taskQueue}-gpu`;
    const workers = [1, 2].map(() => makeHome().cli('worker', '--task-queue', queue));
    onTestFinished(() => Promise.all(workers.map((worker) => worker.kill() && worker)));
    await Promise.all(workers.map(isReady));
    const project = makeProject({
      files: NOISY.files,
      goal: { scalar: NOISY.scalar, audit: {}, termination: { max_iters: 4 } },
      phases: { propose: 'echo $((AUTOLOOP_ITER % 2 ? 80 : -80)) > part-$AUTOLOOP_ITER' },
    });
    git(project.probe, 'init', '--quiet', '--bare', 'remote.git');
    const night = await run(project, {
      parallel: 2,
      eval_task_queue: queue,
      git_remote: `${project.probe}/remote.git`,
    });
    expectSound(night, 4);
    expect(trueGain(night)).toBe(160);
    expect(night.ledger.find(({ kind }) => kind === 'audit').machine).toContain(queue);
    expect(readJson(night.dir, 'review.json').audit.outcome).toBe('better');
    expect(git(project.probe, '--git-dir=remote.git', 'for-each-ref')).toBe('');
  });
});
