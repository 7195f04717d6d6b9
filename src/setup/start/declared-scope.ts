import { realpathSync } from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import { InputError } from '../../core/errors.js';
import type { Goal } from '../../core/goal/goal.js';
import type { Options } from '../../core/goal/options.js';
import { scopeInPlan } from '../../core/scope/plan-scope.js';
import { BLAST_RADIUS_FILE, matcher, unmatchedPatterns, type Scope } from '../../core/scope/scope.js';
import { blastRadiusAt } from '../../git/blast-radius.js';
import type { Repository } from '../../git/repository.js';
import { isWithin } from '../../system/files.js';

interface Sources {
  repository: Repository;
  base: string;
  options: Options;
  goal: Goal;
  plan: string;
  /** The paths of the base commit. */
  files: string[];
}

const NOT_ONE_PATH = /^["'`“]|^[-*•]\s|[,;](\s|$)|\/[,;\s]/;

/** Joins the three places that declare a scope. */
export async function declaredScope({
  repository,
  base,
  options,
  goal,
  plan,
  files,
}: Sources): Promise<{ scope: Scope; warnings: string[] }> {
  const { root, prefix } = repository;
  const fromPlan = scopeInPlan(plan, (word) => files.some(matcher([word], prefix)));
  const radius = await blastRadiusAt(root, base, prefix);
  if (radius?.length === 0)
    throw new InputError(
      `${BLAST_RADIUS_FILE} lists no path, so nothing could change. List some, or remove the file.`,
    );

  const within = (path: string) => (isWithin(path, root) ? [relative(join(root, prefix), path) || '.'] : []);
  const relativeTo = (patterns: string[]) => patterns.map((pattern) => within(pattern)[0] ?? pattern);
  const inputs = [options.plan_path, options.goal_path].flatMap((path) => [
    join(realpathSync(dirname(path)), basename(path)),
    realpathSync(path),
  ]);
  const allow = [goal.scope.allow, radius ?? [], fromPlan.allow]
    .filter((list) => list.length > 0)
    .map(relativeTo);
  const frozen = relativeTo([...goal.scope.frozen, ...fromPlan.frozen]);

  const warnings = [...fromPlan.warnings];
  for (const { pattern, otherCase, elsewhere } of unmatchedPatterns(
    [...frozen, ...allow.flat()],
    prefix,
    files,
  )) {
    if (otherCase)
      throw new InputError(
        `The scope names ${pattern}, but the repository has ${otherCase}. Letter case matters: spell it the same.`,
      );
    const mend = elsewhere
      ? ` Did you mean ${elsewhere}, or **/${pattern}?`
      : NOT_ONE_PATH.test(pattern)
        ? ' Give each path by itself, with no quotes or bullet.'
        : '';
    // An allowed path may well be a file that the agent is to write.
    if (mend || frozen.includes(pattern))
      warnings.push(`The scope names ${pattern}, which matches no committed file.${mend}`);
  }

  const always = [...inputs.flatMap(within), ...goal.holdout.hidden, ...(radius ? [BLAST_RADIUS_FILE] : [])];
  return { scope: { prefix, allow, frozen: [...new Set([...frozen, ...always])] }, warnings };
}
