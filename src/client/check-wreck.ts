import type { TreeEntry } from '../activities/git/store.js';
import type { GateResult } from '../activities/records/run-directory.js';
import type { Evaluation } from '../activities/steps/evaluate.js';
import { measuredFloor } from '../core/noise.js';
import { formatNumber, listOf } from '../core/text.js';
import type { Rehearsal, RehearsedBaseline } from './check-baseline.js';
import type { Files } from './check-scope.js';
import { isCode, isManifest, isTest, soundsLikeEvaluator } from './init-roles.js';

export interface Wrecking {
  result: 'changed' | 'unchanged' | 'not_checked';
  detail: string;
}

// A syntax error in any language, and no number.
const WRECKAGE = ')( wrecked by autoloop check\n';
const READINGS_FOR_A_SPREAD = 3;

/** Evaluates a commit whose editable files are garbage. If the result stands, no candidate could move it. */
export async function tryWrecking(
  rehearsal: Rehearsal,
  baseline: RehearsedBaseline,
  files: Files,
): Promise<Wrecking> {
  const { metric, gates } = baseline;
  const rounds = victimsOf(files);
  if (rounds.length === 0) return { result: 'not_checked', detail: 'No committed file is editable.' };
  if (!metric.scalar && !gates.some(({ passed }) => passed))
    return { result: 'not_checked', detail: 'No gate passes yet, so there is nothing to break.' };

  rehearsal.say('Measuring with the editable files wrecked…');
  const what = metric.scalar ? metric.name : 'the gates';
  const { prefix } = rehearsal.config.scope;
  const names = (victims: TreeEntry[]) => listOf(victims.map(({ path }) => path.slice(prefix.length)));
  for (const victims of rounds) {
    const wrecked = await rehearsal.evaluate({ label: 'wrecked', commit: await wreck(rehearsal, victims) });
    if (!(await isUnchanged(rehearsal, baseline, wrecked)))
      return { result: 'changed', detail: `Wrecking ${names(victims)} changes ${what}, as it should.` };
  }
  const level = metric.scalar ? ` (${formatNumber(baseline.value)}, within its noise)` : '';
  return {
    result: 'unchanged',
    detail:
      `Wrecking ${names(rounds.at(-1) ?? [])} doesn't change ${what}${level}. ` +
      'The command may be reading your own checkout, through an editable install or an absolute path, ' +
      'or a build that checkout.copy brought along. Then no change of the agent would be measured.',
  };
}

/**
 * A wrecked evaluator fails wherever it reads from, which proves nothing, so it is spared. Only where
 * there is no other code is it taken to be what the agent works on, and wrecked in a second round.
 */
function victimsOf({ editable, named }: Files): TreeEntry[][] {
  const regular = editable.filter(({ mode }) => mode.startsWith('100'));
  const isRuler = (path: string) =>
    named.includes(path) || isTest(path) || isManifest(path) || (isCode(path) && soundsLikeEvaluator(path));
  const subjects = regular.filter(({ path }) => !isRuler(path));
  if (subjects.some(({ path }) => isCode(path)) || subjects.length === regular.length)
    return subjects.length > 0 ? [subjects] : [];
  return subjects.length > 0 ? [subjects, regular] : [regular];
}

async function wreck({ site: { store }, config: { base } }: Rehearsal, victims: TreeEntry[]) {
  const oid = await store.git(['hash-object', '-w', '--stdin'], { input: WRECKAGE });
  const entries = victims.map((entry) => ({ ...entry, oid }));
  return store.commit(await store.graft(base, entries), base, 'autoloop: wreck the editable files');
}

async function isUnchanged(
  rehearsal: Rehearsal,
  { metric, value, noise, gates }: RehearsedBaseline,
  wrecked: Evaluation,
): Promise<boolean> {
  if (!metric.scalar) return gist(wrecked.report.gates) === gist(gates);
  if (wrecked.value === null) return false;
  const gap = Math.abs(wrecked.value - value);
  if (gap <= noise.floor) return true;
  // With a floor given, the baseline was read once, which says nothing of how far luck can move it.
  const readings = [...noise.readings];
  for (let count = readings.length; count < READINGS_FOR_A_SPREAD; count++)
    readings.push((await rehearsal.evaluate({ label: `again-${count}` })).value ?? value);
  // Six deviations: garbage that still scores anywhere near the baseline has not been read.
  return gap <= 3 * measuredFloor(readings);
}

/** Without the digits, which hold timings. */
const gist = (gates: GateResult[]) =>
  JSON.stringify(gates.map(({ passed, output_tail }) => [passed, output_tail.replace(/[\d.]+/g, '')]));
