import { join } from 'node:path';
import { readIfThere } from '../../system/files.js';
import { scopeInPlan } from '../../core/scope/plan-scope.js';
import { matcher } from '../../core/scope/scope.js';
import {
  filesBehind,
  isCode,
  isManifest,
  isProse,
  isTest,
  soundsLikeEvaluator,
  TEST_FILES,
  TEST_FOLDERS,
} from '../file-roles.js';
import { INIT_FILES, type Survey } from './survey.js';

/** The tests and the evaluator, short of what the user allows by name, or all that there is to edit. */
export function suggestFrozen(survey: Survey, commands: string[], allowed: string[] = []): string[] {
  const { repository } = survey;
  const local = (paths: string[]) => paths.map((path) => path.slice(repository.prefix.length));
  const files = local(survey.files);
  const plan = readIfThere(join(survey.workspace, INIT_FILES.plan)) ?? '';
  const allow = [...allowed, ...scopeInPlan(plan, (word) => files.some(matcher([word], ''))).allow];
  const editable = (allow.length > 0 ? files.filter(matcher(allow, '')) : files).filter(
    (path) => !isManifest(path) && (allow.length > 0 || !isProse(path)),
  );
  const frozen: string[] = [];

  /** Freezes `pattern` if that covers something new, and leaves a file that `isWorthEditing`. */
  function freeze(pattern: string, isWorthEditing: (path: string) => boolean = () => true): boolean {
    const [covers, isFrozen] = [matcher([pattern], ''), matcher(frozen, '')];
    const isNew = files.some((path) => covers(path) && !isFrozen(path));
    const left = editable.filter((path) => !covers(path) && !isFrozen(path));
    const leavesWork = left.some(isWorthEditing) || !editable.some(covers);
    if (!isNew || !leavesWork || allow.some((path) => covers(path.replace(/^\.\//, '')))) return false;
    frozen.push(pattern);
    return true;
  }

  for (const pattern of [...TEST_FOLDERS.flatMap((name) => [`${name}/`, `**/${name}/`]), ...TEST_FILES])
    freeze(pattern);

  const named = local(filesBehind(commands, repository, survey.files)).filter((path) => !isTest(path));
  const evaluators = named.filter((path) => isCode(path) && soundsLikeEvaluator(path));
  for (const path of evaluators) {
    // An evaluator in a folder such as bench/ has its helpers and data beside it.
    const folder = path.slice(0, path.indexOf('/') + 1);
    if (!(soundsLikeEvaluator(folder) && freeze(folder, isCode))) freeze(path);
  }
  for (const path of named) {
    // In `python train.py && python eval.py`, train.py is what gets measured.
    if (!isCode(path) || evaluators.length === 0) freeze(path, isManifest(path) ? undefined : isCode);
  }
  return frozen;
}
