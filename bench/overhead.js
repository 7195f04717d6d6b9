import { execa } from 'execa';
import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { median } from 'simple-statistics';
import { GIT_ENV, inLab, ONE_IN_FIVE, proposer, scoreGoal } from './lab.js';

const WARM_UP = 10;

/** The loop's own time for an iteration, against a shell loop that edits, commits and measures. */
export function benchOverhead(fileCount, iterations) {
  return inLab(async ({ repository, run }) => {
    const filler = Array.from({ length: fileCount }, (_, n) => [
      `src/${Math.floor(n / 100)}/${n}.txt`,
      `file ${n}\n`,
    ]);
    const root = repository(scoreGoal('cat score.txt', WARM_UP + iterations), {
      'score.txt': '0\n',
      ...Object.fromEntries(filler),
    });
    const loopMs = (await run('overhead', root, proposer(ONE_IN_FIVE))).msEach(WARM_UP);

    const shellLoop = (from, to) =>
      execa(
        'sh',
        [
          '-ec',
          `for n in $(seq ${from} ${to}); do ${ONE_IN_FIVE}; git add -A; git -c gc.auto=0 commit -qm "iter $n"; cat score.txt; done`,
        ],
        { cwd: root, env: GIT_ENV },
      );
    await shellLoop(1, WARM_UP);
    const shellMs = (await shellLoop(WARM_UP + 1, WARM_UP + iterations)).durationMs / iterations;
    return { loopMs, shellMs };
  });
}

/** The 200 iterations that end at 2,000, against the 200 around iteration 200. */
export function benchLongRun() {
  return inLab(async ({ home, repository, run }) => {
    const samples = [];
    let timer;
    const sample = ({ pid }) => {
      timer = setInterval(() => {
        try {
          const { iter } = JSON.parse(readFileSync(join(home, 'runs/long/state.json'), 'utf8'));
          samples.push({
            iter,
            rss: Number(/VmRSS:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1]) / 1024,
          });
        } catch {
          // The run has not begun, or has ended.
        }
      }, 500);
    };
    const root = repository(scoreGoal('cat score.txt', 2000), { 'score.txt': '0\n' });
    const { dir, msEach } = await run('long', root, proposer(ONE_IN_FIVE), sample).finally(() =>
      clearInterval(timer),
    );
    const around = (from, to, at) => ({
      ms: msEach(from, to),
      rssMb: median(samples.filter(({ iter }) => iter > from && iter <= to).map(({ rss }) => rss)),
      promptBytes: statSync(join(dir, `iter/${at}/propose-prompt.md`)).size,
    });
    return { early: around(100, 300, 200), late: around(1800, 2000, 2000) };
  });
}

/** The light commands, against a Node that does nothing. */
export function benchLightCommands() {
  return inLab(async ({ cli, repository, run }) => {
    await run(
      'light',
      repository(scoreGoal('cat score.txt', 20), { 'score.txt': '0\n' }),
      proposer(ONE_IN_FIVE),
    );
    await cli('down');
    const typical = async (start) => {
      const times = [];
      while (times.length < 9) times.push((await start()).durationMs);
      return median(times);
    };
    return {
      node: await typical(() => execa(process.execPath, ['-e', ''])),
      status: await typical(() => cli('status', 'light')),
      list: await typical(() => cli('list')),
      review: await typical(() => cli('review', 'light')),
    };
  });
}
