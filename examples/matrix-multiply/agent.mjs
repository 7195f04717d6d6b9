// A model-free agent: a seeded autotuner. It rewrites multiply.mjs with another order of the three loops,
// or other unroll factors. It times nothing and ignores the prompt: the loop finds out what is faster
// on this machine. It starts from the code in its checkout, provisional steps included. An argument
// changes the seed.
import { createHash } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const FACTORS = [1, 2, 4];
const CHOICES = { order: ['ijk', 'ikj', 'jik', 'jki', 'kij', 'kji'], i: FACTORS, j: FACTORS, k: FACTORS };

const { AUTOLOOP_PHASE: phase, AUTOLOOP_ITER: iteration, AUTOLOOP_TASK_DIR: taskDir } = process.env;
const seed = process.argv[2] ?? '0';
const source = readFileSync('multiply.mjs', 'utf8');
const current = readTuning();
let draws = 0;

if (phase === 'bootstrap') describe(`Start from ${summary(current)}`, 'Nothing has been tried yet.');
if (phase === 'propose') propose();
if (phase === 'compress') console.log(`- A neighbour of ${summary(current)} may be faster.`);
console.log(JSON.stringify({ cost_usd: 0, tokens: 0 }));

function propose() {
  // Two settings at a time, since the gain from one is often too small to show through the noise.
  const tuning = { ...current };
  for (const name of [pick(Object.keys(CHOICES)), pick(Object.keys(CHOICES))]) {
    tuning[name] = pick(CHOICES[name].filter((choice) => choice !== current[name]));
  }
  writeFileSync('multiply.mjs', source.slice(0, source.indexOf('export function')) + generate(tuning));
  describe(
    `Try ${summary(tuning)}`,
    'A random try by a model-free search. Prediction: fewer loads or cache misses for each product.',
  );
}

function readTuning() {
  const loops = [...source.matchAll(/for \(let ([ijk]) = 0; \1 < n; \1(?:\+\+| \+= (\d))\)/g)];
  const factors = loops.map(([, index, step = 1]) => [index, Number(step)]);
  return { order: factors.map(([index]) => index).join(''), ...Object.fromEntries(factors) };
}

function generate(tuning) {
  const offsets = (index) => [...Array(tuning[index]).keys()];
  const grid = (rows, columns, line) =>
    offsets(rows).flatMap((row) => offsets(columns).map((column) => line(row, column)));
  const products = (i, j) =>
    offsets('k')
      .map((k) => `a${i}${k} * b${k}${j}`)
      .join(' + ');

  let lines = [
    ...grid('i', 'k', (i, k) => `const a${i}${k} = a[(i + ${i}) * n + k + ${k}];`),
    ...grid('k', 'j', (k, j) => `const b${k}${j} = b[(k + ${k}) * n + j + ${j}];`),
    ...grid('i', 'j', (i, j) => `c[(i + ${i}) * n + j + ${j}] += ${products(i, j)};`),
  ];
  for (const index of [...tuning.order].reverse()) {
    lines = block(`for (let ${index} = 0; ${index} < n; ${index} += ${tuning[index]})`, lines);
  }
  const body = ['const c = new Float64Array(n * n);', ...lines, 'return c;'];
  return `${block('export function multiply(a, b, n)', body).join('\n')}\n`;
}

function block(head, lines) {
  return [`${head} {`, ...lines.map((line) => `  ${line}`), '}'];
}

function summary({ order, i, j, k }) {
  return `loop order ${order}, unrolled i×${i} j×${j} k×${k}`;
}

function describe(hypothesis, detail) {
  writeFileSync(join(taskDir, 'current.md'), `# ${hypothesis}\n\n${detail}\n`);
  console.log(hypothesis);
}

function pick(choices) {
  const draw = createHash('sha256').update(`${seed} ${iteration} ${draws++}`).digest().readUInt32BE();
  return choices[draw % choices.length];
}
