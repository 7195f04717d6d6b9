import { land as landRun } from '../client/land.js';
import { nameOf } from '../core/landing/change.js';
import type { LandedBranch, LandResult } from '../core/landing/result.js';
import { printable, shellWord } from '../core/text.js';
import { answer, EXIT, interruption, paint, say, type Output } from './output.js';

interface LandFlags extends Output {
  onto?: string;
  drop?: number[];
  keepAll?: boolean;
  split?: boolean;
  pr?: boolean;
  maxMinutes?: number;
}

export async function land(id: string, flags: LandFlags): Promise<void> {
  const { onto, drop, keepAll: keep_all, split, pr, maxMinutes: max_minutes } = flags;
  const signal = interruption();
  try {
    const result = await landRun(id, { onto, drop, keep_all, split, pr, max_minutes, signal, say });
    process.exitCode = result.exit_code;
    answer(flags, result, () => describe(id, result, flags));
  } catch (error) {
    if (!signal.aborted) throw error;
    process.exitCode = EXIT.interrupted;
    const text = 'The landing is interrupted. The same command goes on with it, and measures nothing twice.';
    answer(flags, { error: text, exit_code: EXIT.interrupted }, () => text);
  }
}

function describe(id: string, result: LandResult, flags: LandFlags): string {
  const { onto, branches, dropped, unsettled, warnings } = result;
  const notes = [
    ...dropped.map((change) => `Left out ${nameOf(change)}: ${change.reason}.`),
    ...(unsettled.length > 0
      ? [
          `Kept ${nameOf(...unsettled)}, whose worth could not be settled in the time allowed. --max-minutes allows more.`,
        ]
      : []),
    ...warnings.map((text) => `warning: ${text}`),
  ];
  const target = printable(`${onto.name} (${onto.commit.slice(0, 12)})`);
  return [
    branches.length > 0 ? `On top of ${target}:` : `No branch was made on top of ${target}.`,
    ...branches.map(describeBranch),
    printable(notes.join('\n')),
    printable(nextStep(id, result, flags)),
  ]
    .filter(Boolean)
    .join('\n\n');
}

function describeBranch(branch: LandedBranch): string {
  const { name, iterations, inherited, figure, confirmed, problems, description, pull_request } = branch;
  const lines = [
    figure,
    ...(confirmed ? [] : [`not confirmed: ${problems.join('; ')}`]),
    nameOf(...inherited, ...iterations.map((iteration) => ({ iteration }))),
    `description: ${description}`,
    ...(pull_request ? [`pull request: ${pull_request}`] : []),
  ];
  const heading = paint(['bold', confirmed ? 'green' : 'yellow'], name);
  return [heading, ...lines.map((line) => `  ${printable(line)}`)].join('\n');
}

function nextStep(
  id: string,
  { onto, branches, dropped, warnings, exit_code }: LandResult,
  flags: LandFlags,
): string {
  const best = branches.find(({ confirmed }) => confirmed);
  if (best && flags.pr)
    return exit_code === 0
      ? 'Read each draft, and mark it ready for review.'
      : 'Mend that, and run the same command again. It measures nothing twice.';
  if (best)
    return [
      `To read it: git log --patch ${shellWord(`${onto.name}..${best.name}`)}`,
      `To merge it, on ${onto.name}: git merge ${best.name}`,
      'For draft pull requests, run the same command with --pr. It measures nothing twice.',
    ].join('\n');
  if (branches.length > 0)
    return `No gain is confirmed${flags.pr ? ', so nothing was pushed' : ''}. Where noise is why, --max-minutes allows more runs.`;
  return dropped.length + warnings.length === 0
    ? `The run has kept nothing. To see why: autoloop review ${id}`
    : `The run's own branch, autoloop/${id}, still has all that it kept.`;
}
