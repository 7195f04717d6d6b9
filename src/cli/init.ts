import { relative } from 'node:path';
import {
  init as write,
  suggestGates,
  whatIsLacking,
  type Initialized,
  type Wishes,
} from '../setup/init/init.js';
import { surveyOf } from '../setup/init/survey.js';
import { InputError } from '../core/errors.js';
import type { Goal } from '../core/goal/goal.js';
import { oneLine, printable, shellWord } from '../core/text.js';
import { answer, EXIT, type Output } from './output.js';
import { table } from './table.js';

interface InitFlags extends Output, Omit<Wishes, 'gates'> {
  gate?: string[] | false;
  yes?: boolean;
}

export async function init(workspace: string | undefined, flags: InitFlags): Promise<void> {
  const survey = await surveyOf(workspace ?? '.');
  let wishes: Wishes | null = { ...flags, gates: flags.gate === false ? [] : flags.gate };
  if (flags.yes) wishes.gates ??= suggestGates(survey);
  const lacking = whatIsLacking(survey, wishes);
  if (lacking) {
    if (flags.yes || !process.stdin.isTTY || !process.stderr.isTTY) throw new InputError(lacking);
    const { ask } = await import('./init-questions.js');
    wishes = await ask(survey, wishes);
  }
  if (!wishes) {
    process.exitCode = EXIT.interrupted;
    return;
  }
  const done = await write(survey, wishes);
  answer(flags, done, () => inWords(done));
}

function inWords({ workspace, written, kept, goal, notes }: Initialized): string {
  const folder = relative('.', workspace);
  const parts = [
    `Wrote ${written.join(', ')}.${kept.map((name) => ` Left ${name} as it is.`).join('')}`,
    goal && table(rowsOf(goal).flatMap(([name, text]) => (text ? [[name, oneLine(text, 500)]] : []))),
    notes.join('\n'),
    `Read them over, then rehearse: autoloop check ${folder && shellWord(folder)}`.trim(),
  ];
  return printable(parts.filter(Boolean).join('\n\n'));
}

const rowsOf = ({ scalar, gates, scope, checkout, termination }: Goal): [string, string | undefined][] => [
  ['metric', scalar && `${scalar.name} (${scalar.direction}), from ${scalar.extract_cmd}`],
  ...gates.map(({ cmd }): [string, string] => ['gate', cmd]),
  ['may change', scope.allow.join(', ')],
  ['frozen', scope.frozen.join(', ') || 'nothing'],
  ['copied', checkout.copy?.join(', ')],
  ['linked', checkout.link.join(', ')],
  ['caps', `${termination.max_iters} iterations, $${termination.max_cost_usd}`],
];
