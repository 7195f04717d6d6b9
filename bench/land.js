// How long `autoloop land` takes for nights of different lengths, with an evaluation of one second.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { git, inLab, proposer, scoreGoal } from './lab.js';

const SUM = `for part in part-*; do [ -e unused-$part ] || cat $part; done | awk '{ sum += $1 } END { print "score:", sum }'\n`;
/** Each commit adds a part. Every tenth also makes the one before it pointless, so that there are some to take out. */
const EDIT =
  'echo 1 > part-$n; if [ $(( n % 10 )) = 0 ]; then touch unused-part-$(( n - 1 )); echo 2 > part-$n; fi';

/** Rows of measure, figure and target. */
export function benchLand() {
  return inLab(async ({ cli, repository, run }) => {
    async function secondsFor(commits) {
      const id = `night-${commits}`;
      const goal = { ...scoreGoal('sh eval.sh', commits), audit: { max_minutes: 0 } };
      const root = repository(goal, { 'eval.sh': SUM, 'part-0': '10\n' });
      const { kept } = await run(id, root, proposer(EDIT));
      // The night itself is not timed, so only main's later commit makes the evaluation slow.
      writeFileSync(join(root, 'eval.sh'), `sleep 1\n${SUM}`);
      git(root, 'commit', '--quiet', '--all', '--message', 'Take a second');

      const started = performance.now();
      const { stdout, stderr, exitCode } = await cli('land', id, '--json');
      const seconds = (performance.now() - started) / 1000;
      if (exitCode !== 0 || kept !== commits || JSON.parse(stdout).dropped.length !== commits / 10)
        throw new Error(
          `The night of ${commits} kept ${kept}, and did not land as it should:\n${stdout}\n${stderr}`,
        );
      return seconds;
    }

    const [ten, thirty, sixty] = [await secondsFor(10), await secondsFor(30), await secondsFor(60)];
    const [early, late] = [(thirty - ten) / 20, (sixty - thirty) / 30];
    return [
      ['Landing 30 kept commits, with an evaluation of 1 s', `${thirty.toFixed(0)} s`, 'under 300 s'],
      [
        'Landing: each further commit from 30 to 60, over each from 10 to 30',
        `${(late / early).toFixed(2)} times (${late.toFixed(2)} against ${early.toFixed(2)} s)`,
        'at most 1.3',
      ],
    ];
  });
}

if (process.argv[1] === fileURLToPath(import.meta.url)) console.log(await benchLand());
