// A model-free agent: a seeded random search over the three constants in heuristic.mjs.
// It measures nothing and ignores the prompt. The loop measures each try and keeps or drops it, so
// the constants that it finds in its checkout are always the best so far. An argument changes the seed.
import { createHash } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const LARGEST = { SNUG_GAP: 10, USABLE_GAP: 50, PENALTY: 100 };
const NAMES = Object.keys(LARGEST);

const { AUTOLOOP_PHASE: phase, AUTOLOOP_ITER: iteration, AUTOLOOP_TASK_DIR: taskDir } = process.env;
const seed = process.argv[2] ?? '0';
const source = readFileSync('heuristic.mjs', 'utf8');
const incumbent = Object.fromEntries(NAMES.map((name) => [name, Number(declaration(name).exec(source)[1])]));
let draws = 0;

if (phase === 'bootstrap') describe('Start from the heuristic as it is', 'Nothing has been tried yet.');
if (phase === 'propose') propose();
if (phase === 'compress') {
  for (const name of NAMES) console.log(`- Another ${name} than ${incumbent[name]} may pack tighter.`);
}
console.log(JSON.stringify({ cost_usd: 0, tokens: 0 }));

function propose() {
  // Without a penalty no single constant has any effect, so only a jump in all three can leave best fit.
  const jump = incumbent.PENALTY === 0 || random() < 0.2;
  const moved = jump ? NAMES : someNames();
  const changes = moved.map((name) => [name, jump ? anywhere(name) : nearby(name)]);

  let changed = source;
  for (const [name, value] of changes)
    changed = changed.replace(declaration(name), `const ${name} = ${value};`);
  writeFileSync('heuristic.mjs', changed);
  describe(
    `${jump ? 'Jump' : 'Step'} to ${changes.map((change) => change.join(' ')).join(', ')}`,
    'A random try by a model-free search. Prediction: fewer bins end with a gap that no item fits.',
  );
}

// The constants interact, so a search that moves only one at a time gets stuck.
function someNames() {
  const certain = Math.floor(random() * NAMES.length);
  return NAMES.filter((_, index) => index === certain || random() < 0.5);
}

function anywhere(name) {
  return otherThan(name, () => random() * LARGEST[name]);
}

function nearby(name) {
  return otherThan(name, () => incumbent[name] + (2 * random() - 1) * 0.3 * LARGEST[name]);
}

function otherThan(name, draw) {
  for (;;) {
    const value = Math.round(draw());
    if (value !== incumbent[name] && value >= 0 && value <= LARGEST[name]) return value;
  }
}

function declaration(name) {
  return new RegExp(`const ${name} = (\\d+);`);
}

function describe(hypothesis, detail) {
  writeFileSync(join(taskDir, 'current.md'), `# ${hypothesis}\n\n${detail}\n`);
  console.log(hypothesis);
}

function random() {
  return createHash('sha256').update(`${seed} ${iteration} ${draws++}`).digest().readUInt32BE() / 2 ** 32;
}
