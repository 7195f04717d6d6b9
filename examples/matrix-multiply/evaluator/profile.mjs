// Prints the lines of multiply.mjs on which the time is spent, for the agent's prompt.
import { readFileSync } from 'node:fs';
import { Session } from 'node:inspector/promises';
import { multiply } from '../multiply.mjs';
import { randomMatrix } from './matrices.mjs';

const N = 256;
const ROUNDS = 4;
const LINES_SHOWN = 8;

const [a, b] = [randomMatrix(N), randomMatrix(N)];
const session = new Session();
session.connect();
await session.post('Profiler.enable');
await session.post('Profiler.setSamplingInterval', { interval: 200 });
await session.post('Profiler.start');
for (let round = 0; round < ROUNDS; round++) multiply(a, b, N);
const { profile } = await session.post('Profiler.stop');

const samples = new Map();
for (const { callFrame, positionTicks = [] } of profile.nodes) {
  if (!callFrame.url.endsWith('/multiply.mjs')) continue;
  for (const { line, ticks } of positionTicks) samples.set(line, (samples.get(line) ?? 0) + ticks);
}
const source = readFileSync(new URL('../multiply.mjs', import.meta.url), 'utf8').split('\n');
for (const [line, ticks] of [...samples].sort((one, other) => other[1] - one[1]).slice(0, LINES_SHOWN)) {
  const share = ((100 * ticks) / profile.samples.length).toFixed(0).padStart(3);
  console.log(`${share}%  multiply.mjs:${line}  ${source[line - 1].trim()}`);
}
