import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readMetric } from '../../../src/core/metric/read.js';
import { resultFile, surveyOutput } from '../../../src/core/metric/survey.js';
import { SEEDED } from '../ledgers.js';
import { fixture, later, pasted } from './outputs.js';

// Each output has "#" where its value goes. The baseline and a candidate print these, which mean the numbers after them.
// prettier-ignore
const OUTPUTS = [
  ['hyperfine', 'time', 'Benchmark 1: ./a\n  Time (mean ± σ):  # ±  2.0 ms  [User: 5.0 ms, System: 1.0 ms]', '1.5 s', 1.5, '900.0 ms', 0.9],
  ['Go', 'allocs/op', 'BenchmarkA-4 \t 900 \t 75.5 ns/op \t 64 B/op \t # allocs/op\nPASS', '7', 7, '3', 3],
  ['Criterion', 'time', 'walk   time:   [1.0 µs # 9.0 µs]', '1.25 µs', 1.25, '980.0 ns', 0.98],
  ['cargo bench', 'bench', 'test walk ... bench:   # ns/iter (+/- 31)', '2,048', 2048, '998', 998],
  ['Google Benchmark', 'time', 'Benchmark   Time   CPU   Iterations\nBM_Walk   # ns   50 ns   400000', '55', 55, '110', 110],
  ['JMH', 'score', 'Benchmark  Mode  Cnt  Score  Error  Units\nA.walk  avgt  5  # ± 0.1  ms/op', '3.500', 3.5, '2.250', 2.25],
  ['a boxed table', 'ops/sec', "│ (index) │ Task │ ops/sec │ Samples │\n├───┼───┤\n│ 0 │ 'walk' │ '#' │ 500 │", '4,096', 4096, '12,000,100', 12_000_100],
  ['a Markdown table', 'mean', '| Method | Mean    | Error  |\n|---|---:|---:|\n| Walk   | # | 0.2 us |', '21.5 us', 21.5, '800 ns', 0.8],
  ['CSV', 'ms', 'name,ms,runs\nwalk,#,250', '12', 12, '7.5', 7.5],
  ['a rate with its error', 'ops/sec', 'walk x # ops/sec ±1.2% (80 runs sampled)', '9,500', 9500, '950', 950],
  ['a rate with a scale', 'i/s', '  walk   1.2k i/100ms\nCalculating\n  walk   # (± 2.0%) i/s -  60.0k in  5.0s', '950.5k', 950_500, '1.25M', 1_250_000],
  ['a load test', 'latency', '  Stats   Avg   Stdev\n    Latency   #   300.0us\nRequests/sec:  900.5', '2.50ms', 2.5, '750.00us', 0.75],
  ['dotted labels', 'http_req_duration', 'http_req_duration.....: avg=# min=1ms\nvus.....: 10 min=10', '12.5ms', 12.5, '1.1s', 1100],
  ['timeit', 'time', '500 loops, best of 5: # per loop', '640 usec', 640, '1.2 msec', 1200],
  ['perf stat', 'instructions', '  #  instructions\n\n  1.2 seconds time elapsed', '9,123,456', 9_123_456, '8,000,001', 8_000_001],
  ['GNU time', 'elapsed', '3.10user 0.20system #elapsed 99%CPU (0avgtext+0avgdata 9000maxresident)k', '1:03.50', 63.5, '0:59.00', 59],
  ["the shell's time", 'real', 'real\t#\nuser\t0m2.000s\nsys\t0m0.100s', '1m2.500s', 62.5, '0m59.000s', 59],
  ['time -p', 'seconds', 'real #\nuser 2.00\nsys 0.10', '2.50', 2.5, '1.75', 1.75],
  ['a coverage table', 'coverage', 'Name    Stmts   Miss  Cover\n-------\na.py   10   1   90%\n-------\nTOTAL   50   10   #', '80%', 80, '100%', 100],
  ['a report of classes', 'f1', '        precision    recall  f1-score   support\n\nmacro avg    0.80    0.70    #    90', '0.75', 0.75, '0.81', 0.81],
  ['a near miss of the name', 'accuracy', "{'eval_loss': 0.5, 'eval_accuracy': #, 'epoch': 2.0}", '0.75', 0.75, '0.8', 0.8],
  ['a near miss above the last line', 'bpb', 'val_bpb:  #\nnum_steps: 900\nlayers: 4', '1.125', 1.125, '9.5e-1', 0.95],
  ['a misspelt name', 'latancy', 'latency: #\nthreads: 4', '3', 3, '2', 2],
  ['nested JSON', 'score', '{"score": {"value": #, "of": 10}}', '3', 3, '4.5', 4.5],
  ['the size of a file', 'bytes', '# dist/app.js', '4096', 4096, '512', 512],
];

test.each(OUTPUTS)(
  '%s is refused, with a first line that reads it and the next',
  (_, name, text, first, value, second, next) => {
    const [baseline, candidate] = [text.replace('#', first), text.replace('#', second)];
    const [scalar] = pasted(readMetric(baseline, { name }).failure, name);
    expect(readMetric(baseline, scalar)).toMatchObject({ value });
    expect(later(scalar, baseline, candidate)).toMatchObject({ value: next });
  },
);

// prettier-ignore
test.each([
  ['two packages', { name: 'time', pattern: 'A\\S*\\s+\\d+\\s+(\\S+)' }, 'pkg: a\nBenchmarkA-2 9 64 ns/op\npkg: b\nBenchmarkA-2 9 4 ns/op', [16, 64, 4]],
  ['two commands', { name: 'mean' }, fixture('hyperfine.json'), [0.013553823000000001, 1.0122101056666668]],
  ['JSON lines', { name: 'ms' }, '{"name":"a","ms":5}\n{"name":"b","ms":4}', [5, 4]],
  ['JSON lines under one path', { name: 'ms', json_path: 'ms' }, '{"name":"a","ms":5}\n{"name":"b","ms":4}', [5, 4]],
  ['two parts of one JSON document', { name: 'loss' }, '{\n"train": {\n"loss": 0.5},\n"val": {\n"loss": 0.7}}', [0.5, 0.7]],
  ['the rows of a table', { name: 'score' }, 'name   score\nwalk   0.9\nrun    0.5', [0.9, 0.5]],
])('where %s leave no one value right, the refusal has a line for each', (_, source, output, values) => {
  const scalars = pasted(readMetric(output, source).failure, source.name);
  expect(scalars.map((scalar) => readMetric(output, scalar).value)).toEqual(expect.arrayContaining(values));
});

test.each(['', 'copied files: 900'])('a time that is not in %j is offered as measure', (output) => {
  const scalars = pasted(readMetric(output, { name: 'seconds' }).failure, 'seconds');
  expect(scalars.map(({ measure }) => measure)).toContain('wall_time');
});

test('a line for a training log does not pass over a last "nan"', () => {
  const log = (last) => `step 1 val_loss 0.9 lr 3\nstep 2 val_loss ${last} lr 3`;
  const [scalar] = pasted(readMetric(log('0.5'), { name: 'loss' }).failure, 'loss');
  expect(readMetric(log('0.5'), scalar).value).toBe(0.5);
  expect(later(scalar, log('0.5'), log('nan')).failure).toContain('not a finite');
});

test('whatever the output, each value on offer is what its keys read', () => {
  const piece = fc.constantFrom(
    ...'ab :=,|()[]{}"\\*\n\n\t%',
    '  ',
    ' 12',
    '0.5',
    '1,024',
    ' ms',
    'k',
    'METRIC ',
    '{"a":1}',
  );
  fc.assert(
    fc.property(fc.string({ unit: piece, maxLength: 40, size: 'max' }), (output) => {
      for (const { name, keys, value } of surveyOutput(output).offers)
        expect(readMetric(output, { name, ...keys }).value).toBe(value);
    }),
    { ...SEEDED, numRuns: 500 },
  );
});

test('a survey knows the tool, and offers its main column first', () => {
  const { tool, offers } = surveyOutput(fixture('go.txt'), { file: 'out.txt' });
  expect(tool).toBe('go');
  expect(offers[0]).toMatchObject({
    name: 'time',
    unit: 'ns/op',
    direction: 'min',
    keys: { format: 'go', file: 'out.txt' },
  });
  expect(offers.find(({ unit }) => unit === 'MB/s').direction).toBe('max');
});

test('a survey gives no keys where the name is enough', () => {
  const { offers } = surveyOutput('rows 900\nMETRIC accuracy=0.5\nval_loss: 0.25');
  expect(offers.slice(0, 2).map(({ name, keys, direction }) => [name, keys, direction])).toEqual([
    ['accuracy', {}, 'max'],
    ['val_loss', {}, 'min'],
  ]);
});

test.each([
  ['hyperfine --export-json out.json ./a', 'out.json'],
  ['pytest --benchmark-json="my results.json" && true', 'my results.json'],
  ['./b --benchmark_out=r/b.json; true', 'r/b.json'],
  ['hyperfine --export-json /dev/stdout ./a', null],
  ['hyperfine --export-json - ./a', null],
  ['hyperfine --export-json r$N.json ./a', null],
])('the results of `%s` go to %s', (command, file) => {
  expect(resultFile(command)).toBe(file);
});
