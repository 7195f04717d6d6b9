// Scratch homes, repositories and runs for the benchmarks.
import { execa, execaSync } from 'execa';
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const CLI = fileURLToPath(new URL('../dist/cli/main.js', import.meta.url));

export const GIT_ENV = {
  GIT_CONFIG_GLOBAL: '/dev/null',
  GIT_AUTHOR_NAME: 'bench',
  GIT_AUTHOR_EMAIL: 'bench@localhost',
  GIT_COMMITTER_NAME: 'bench',
  GIT_COMMITTER_EMAIL: 'bench@localhost',
};

export const git = (cwd, ...args) => execaSync('git', ['-c', 'gc.auto=0', ...args], { cwd, env: GIT_ENV });

/** Gives `work` a scratch home with an embedded server of its own, and removes both afterwards. */
export async function inLab(work) {
  const scratch = realpathSync(mkdtempSync(join(tmpdir(), 'autoloop-bench-')));
  const home = join(scratch, 'home');
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith('TEMPORAL_'));
  const cliIn =
    (env) =>
    (...args) =>
      execa(process.execPath, [CLI, ...args], {
        env: { ...Object.fromEntries(inherited), ...env },
        extendEnv: false,
        reject: false,
      });
  const cli = cliIn({ AUTOLOOP_HOME: home });
  const workers = [];

  /** A committed repository with a plan, a goal and these files. */
  function repository(goal, files = {}) {
    const root = mkdtempSync(join(scratch, 'repo-'));
    for (const [path, text] of Object.entries({
      'plan.md': '# Raise the score\n',
      'goal.json': JSON.stringify(goal),
      ...files,
    })) {
      mkdirSync(dirname(join(root, path)), { recursive: true });
      writeFileSync(join(root, path), text);
    }
    git(root, 'init', '--quiet', '--initial-branch=main');
    git(root, 'add', '--all');
    git(root, 'commit', '--quiet', '--message', 'Start');
    return root;
  }

  function records(id) {
    const dir = join(home, 'runs', id);
    const ledger = readFileSync(join(dir, 'ledger.jsonl'), 'utf8')
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
    const scored = ledger.filter(({ verdict }) => verdict);
    const kept = scored.filter(({ verdict }) => verdict === 'accept').length;
    /** The mean time of the iterations after `from`, up to `to`. */
    const msEach = (from = 0, to = scored.length - 1) =>
      (Date.parse(scored[to].timestamp) - Date.parse(scored[from].timestamp)) / (to - from);
    return { dir, scored, kept, msEach };
  }

  /** `autoloop run`, to its end. `watch` gets the process. */
  async function run(id, root, flags, watch = () => {}) {
    const running = cli('run', root, '--id', id, ...flags);
    watch(running);
    const { exitCode, stderr } = await running;
    if (!(exitCode <= 2)) throw new Error(`The run ${id} exited with ${exitCode}:\n${stderr.slice(-2000)}`);
    return records(id);
  }

  /** A standing worker, once it is ready. With a `name`, it shares only the server with this home. */
  async function worker(flags, name) {
    const address =
      name && `127.0.0.1:${JSON.parse(readFileSync(join(home, 'server/server.json'), 'utf8')).port}`;
    const started = (name ? cliIn({ AUTOLOOP_HOME: join(scratch, name), TEMPORAL_ADDRESS: address }) : cli)(
      'worker',
      ...flags,
    );
    workers.push(started);
    await new Promise((ready) =>
      started.stderr.on('data', (text) => String(text).includes('is ready') && ready()),
    );
  }

  try {
    return await work({ scratch, home, cli, repository, records, run, worker });
  } finally {
    for (const started of workers) started.kill();
    await Promise.all(workers);
    await cli('down');
    rmSync(scratch, { recursive: true, force: true });
  }
}

export const scoreGoal = (extract_cmd, max_iters) => ({
  scalar: { name: 'score', direction: 'max', extract_cmd, noise_floor: 0 },
  termination: { max_iters },
});

/** A command for the `command` engine that does `edit` when it proposes. `$n` is the iteration. */
export const proposer = (edit) => [
  '--agent-cmd',
  `n=$AUTOLOOP_ITER; if [ $AUTOLOOP_PHASE = propose ]; then ${edit}; echo "Try change number $n to the way that the score is worked out"; fi`,
];

/** Every fifth candidate is a gain. */
export const ONE_IN_FIVE = 'echo $(( n % 5 ? -n : n )) > score.txt';
