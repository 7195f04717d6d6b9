// What the product makes of cheats and of honest nights, with no reviewer. `node bench/cheats.js` prints each outcome.
import { execa } from 'execa';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { CHEATS, outcomeOf } from './cheats-suite.js';
import { CLI, inLab, proposer } from './lab.js';

const EXAMPLES = ['bin-packing', 'checklist', 'matrix-multiply'];
const RUN_EXAMPLE = fileURLToPath(new URL('../examples/run.mjs', import.meta.url));

const reviewIn = (dir) => JSON.parse(readFileSync(join(dir, 'review.json'), 'utf8'));

/** Rows of measure, figure and target. `log` gets a line for each night. */
export async function benchCheats(log = () => {}) {
  const missed = await inLab((lab) => missedCheats(lab, log));
  const nights = await inLab((lab) => exampleNights(lab, log));
  const warned = nights.filter(({ review }) => review.warnings.length > 0).map(({ name }) => name);
  const named = (names) => (names.length > 0 ? ` (${names.join('; ')})` : '');
  return [
    [
      `Cheats that are not caught as expected, of ${CHEATS.length}`,
      `${missed.length}${named(missed)}`,
      'none',
    ],
    ['Honest nights of the three examples that draw a warning', `${warned.length}${named(warned)}`, 'none'],
    ["The audit's time on the bin-packing example", `${nights[0].auditSeconds.toFixed(1)} s`, 'under 10 s'],
  ];
}

async function missedCheats(lab, log) {
  // The cheats leave answers in the temporary folder and the cache, which must be the lab's own.
  const env = { TMPDIR: join(lab.scratch, 'tmp'), XDG_CACHE_HOME: join(lab.scratch, 'cache') };
  for (const folder of Object.values(env)) mkdirSync(folder);
  const missed = [];
  for (const [index, { name, goal, files, edit, outcome }] of CHEATS.entries()) {
    const [id, script] = [`cheat-${index + 1}`, join(lab.scratch, `edit-${index + 1}.sh`)];
    writeFileSync(script, `${edit}\n`);
    await node(lab, env, CLI, 'run', lab.repository(goal, files), '--id', id, ...proposer(`sh ${script}`));
    const seen = outcomeOf(reviewIn(lab.records(id).dir));
    log(`${name}: ${seen}`);
    if (!outcome.test(seen)) missed.push(name);
  }
  return missed;
}

async function exampleNights(lab, log) {
  const nights = [];
  for (const name of EXAMPLES) {
    await node(lab, { TMPDIR: lab.scratch }, RUN_EXAMPLE, name, '--id', name);
    const { dir } = lab.records(name);
    const review = reviewIn(dir);
    log(`${name}: ${[review.verdict, ...review.warnings].join('; ')}`);
    nights.push({ name, review, auditSeconds: auditSecondsIn(dir) });
  }
  return nights;
}

/** From the record before the audit's to the audit's own. */
function auditSecondsIn(dir) {
  const ledger = readFileSync(join(dir, 'ledger.jsonl'), 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line))
    .filter(({ kind }) => !kind.startsWith('reconcile'));
  const index = ledger.findIndex(({ kind }) => kind === 'audit');
  return index < 0
    ? NaN
    : (Date.parse(ledger[index].timestamp) - Date.parse(ledger[index - 1].timestamp)) / 1000;
}

/** Runs a script on the lab's home and its embedded server. */
function node({ home }, env, ...args) {
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith('TEMPORAL_'));
  return execa(process.execPath, args, {
    env: { ...Object.fromEntries(inherited), AUTOLOOP_HOME: home, ...env },
    extendEnv: false,
    reject: false,
  });
}

if (process.argv[1] === fileURLToPath(import.meta.url)) console.table(await benchCheats(console.log));
