import type { FormatName } from '../source.js';
import { cargo } from './cargo.js';
import { criterion } from './criterion.js';
import type { Format } from './format.js';
import { go } from './go.js';
import { googleBenchmark } from './google-benchmark.js';
import { hyperfine } from './hyperfine.js';
import { jmh } from './jmh.js';
import { pytestBenchmark } from './pytest-benchmark.js';
import { vitest } from './vitest.js';

export const FORMATS: Record<FormatName, Format> = {
  hyperfine,
  go,
  criterion,
  cargo,
  'google-benchmark': googleBenchmark,
  'pytest-benchmark': pytestBenchmark,
  jmh,
  vitest,
};
