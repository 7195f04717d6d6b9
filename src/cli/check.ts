import prettyMs from 'pretty-ms';
import { describeDisk } from '../checkout/disk.js';
import { check as rehearse, type Check } from '../setup/check/check.js';
import type { RehearsedBaseline } from '../setup/check/baseline.js';
import { describeScope } from '../core/scope/scope.js';
import { count, formatNumber, listOf, oneLine, printable, shellWord } from '../core/text.js';
import { answer, EXIT, interruption, paint, say } from './output.js';
import { startOptionsOf, type StartFlags } from './start-flags.js';

/** A row with no text is left out. */
type Row = [label: string, text: string | null | false];

const LABEL_WIDTH = 10;
const OUTPUT_LINES = 5;

export async function check(workspace: string | undefined, flags: StartFlags): Promise<void> {
  const signal = interruption();
  try {
    const result = await rehearse(startOptionsOf(workspace, flags), { signal, say });
    process.exitCode = result.ready ? 0 : EXIT.failed;
    answer(flags, { ...result, exit_code: process.exitCode }, () => inWords(result));
  } catch (error) {
    if (!signal.aborted) throw error;
    process.exitCode = EXIT.interrupted;
    const text = 'The check was interrupted.';
    answer(flags, { error: text, exit_code: EXIT.interrupted }, () => text);
  }
}

function inWords(result: Check): string {
  const { ready, problems, warnings } = result;
  const rows = rowsOf(result).flatMap(([label, text]) =>
    text ? label.padEnd(LABEL_WIDTH) + printable(text).replaceAll('\n', `\n${' '.repeat(LABEL_WIDTH)}`) : [],
  );
  const verdict = ready
    ? paint(
        ['bold', 'green'],
        warnings.length > 0 ? `Ready, with ${count(warnings.length, 'warning')}.` : 'Ready.',
      )
    : paint(['bold', 'red'], 'Not ready.');
  const parts = [
    rows.join('\n'),
    warnings.map((text) => `${paint('yellow', 'Warning:')} ${printable(text)}`).join('\n'),
    ...problems.map((text) => `${paint('red', 'Problem:')} ${printable(text)}`),
    `${verdict} ${printable(nextStep(result))}`,
  ];
  return `\n${parts.filter(Boolean).join('\n\n')}`;
}

/** The run takes the same arguments as its rehearsal. */
function nextStep({ ready, warnings }: Check): string {
  const words = process.argv.slice(2);
  const again = (command: string) =>
    ['autoloop', ...words.with(words.indexOf('check'), command).map(shellWord)].join(' ');
  if (!ready) return `Mend that, and try again: ${again('check')}`;
  return `${warnings.length > 0 ? 'Read above, then start' : 'Start'} the run: ${again('run')}`;
}

const rowsOf = ({
  base,
  workspace,
  agents,
  baseline,
  wrecking,
  scope,
  checkout,
  disk,
  sandbox,
  caps,
}: Check): Row[] => [
  ['commit', `${base.slice(0, 12)}, in ${workspace}`],
  ...agents.map(({ role, engine, model, command, program, payer }): Row => {
    const who = command ? oneLine(command) : [engine, model].filter(Boolean).join(', ');
    return [role, `${who} (${program ?? 'not found'})${payer ? `\npaid by ${payer.detail}` : ''}`];
  }),
  ['reviewer', agents.length === 1 && 'none'],
  ...(baseline ? baselineRows(baseline) : [['baseline', 'failed'] satisfies Row]),
  ['wrecked', wrecking && (wrecking.result === 'unchanged' ? 'No change in the result.' : wrecking.detail)],
  ['scope', `${describeScope(scope)} That leaves ${count(scope.editable_files, 'committed file')} to edit.`],
  ['copied', listOf(checkout.copy, 10) || 'nothing'],
  ['linked', listOf(checkout.link, 10)],
  ['hidden', listOf(checkout.hidden, 10)],
  ['set-up', checkout.setup_cmd],
  ['disk', disk && describeDisk(disk)],
  ['sandbox', sandbox.detail],
  [
    'caps',
    Object.entries<number | undefined>(caps)
      .flatMap(([name, value]) => (value === undefined ? [] : `${name} ${value}`))
      .join(', '),
  ],
];

function baselineRows({
  metric,
  value,
  line,
  noise,
  rule,
  duration_ms,
  b,
  c,
  holdout,
  gates,
}: RehearsedBaseline): Row[] {
  const better = `${metric.direction === 'min' ? 'lower' : 'higher'} is better`;
  const target = metric.target === null ? '' : `, target ${metric.target}`;
  const readings = noise.mode === 'deterministic' ? [] : noise.readings.map(formatNumber);
  return [
    ['baseline', `${metric.name} = ${formatNumber(value)} (${better}${target}), in ${prettyMs(duration_ms)}`],
    [
      '',
      line !== null &&
        `${readings.length > 1 ? 'the median of several, one ' : ''}read from the line "${line}"`,
    ],
    ['noise', rule],
    ['', readings.length > 1 && `readings: ${readings.join(', ')}`],
    ['split B', b && `${formatNumber(b.value)} (noise floor ${formatNumber(holdout.b_floor)})`],
    ['split C', c && `${formatNumber(c.value)} (may fall by ${formatNumber(holdout.c_tolerance)})`],
    ['gates', gates.length === 0 && 'none'],
    ...gates.flatMap(({ name, passed, duration_ms, output_tail }, index): Row[] => [
      [
        index === 0 ? 'gates' : '',
        `${oneLine(name)} ${passed ? 'passes' : 'fails'}, in ${prettyMs(duration_ms)}`,
      ],
      [
        '',
        !passed &&
          output_tail
            .trim()
            .split('\n')
            .slice(-OUTPUT_LINES)
            .join('\n')
            .replace(/^(?=.)/gm, '  '),
      ],
    ]),
  ];
}
