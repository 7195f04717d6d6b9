import { listOf, oneLine } from '../text.js';
import { findingsIn } from './plan/findings.js';
import type { Finding } from './plan/sentences.js';
import { PlanText } from './plan/text.js';
import { FILE_NOUN } from './plan/words.js';
import { inRepository, matcher } from './scope.js';

export interface PlanScope {
  allow: string[];
  frozen: string[];
  warnings: string[];
}

type Lists = Pick<PlanScope, 'allow' | 'frozen'>;

const MOST_QUOTES = 3;

/**
 * The limits that a plan puts on paths. `exists` tells a name that is a path from one that is only a word.
 * A limit that can't be enforced draws a warning, unless the plan or `goal` enforces it some other way.
 */
export function scopeInPlan(
  markdown: string,
  exists: (path: string) => boolean,
  goal: Lists = { allow: [], frozen: [] },
): PlanScope {
  const plan = new PlanText(exists);
  const findings = withClosersApplied(findingsIn(markdown, plan));
  const ofKind = (...kinds: Finding['kind'][]) => findings.filter(({ kind }) => kinds.includes(kind));
  const pathsOf = (...kinds: Finding['kind'][]) => [
    ...new Set(ofKind(...kinds).flatMap(({ paths }) => paths)),
  ];
  const quotes = (found: Finding[]) =>
    listOf([...new Set(found.map(({ text }) => `"${oneLine(plan.quote(text), 80)}"`))], MOST_QUOTES);
  const warnings: string[] = [];

  // A list that leaves out a file which the plan lets the agent change would reject honest work all night.
  const open = ofKind('open');
  const isListed = ofKind('only').length > 0;
  const allow = isListed && open.length === 0 ? pathsOf('only', 'editable', 'partly') : [];
  const isUnlisted = allow.length === 0 && goal.allow.length === 0;
  const doubts = isListed
    ? open
    : open.filter(({ labelled, paths }) => labelled === true || paths.length > 0);
  if (doubts.length > 0 && (isListed || isUnlisted))
    warnings.push(
      `What the plan lets the agent change is prose in part (${quotes(doubts)}), so no allowed list is taken from it. To have one enforced, list the paths in scope.allow.`,
    );
  else if (isUnlisted && ofKind('editable').length > 0)
    warnings.push(
      `The plan lets the agent change ${listOf(pathsOf('editable'))}, but does not say that nothing else may change, so other files may too. To rule that out, list the paths in scope.allow.`,
    );

  // Frozen wins over allowed, so a frozen folder would take away the work that the plan gives within it.
  const work = pathsOf('only', 'editable');
  const isAllFrozen = work.length > 0 && work.every(covers(pathsOf('frozen')));
  const contrary = pathsOf('frozen').filter((frozen) =>
    work.some((path) => covers([frozen])(path) && (isAllFrozen || !covers([path])(frozen))),
  );
  const frozen = pathsOf('frozen').filter((path) => !contrary.includes(path));
  if (contrary.length > 0)
    warnings.push(
      `The plan both rules out ${listOf(contrary)} and lets the agent work there, so it is not frozen. List what may not change in scope.frozen.`,
    );

  const isEnforced = enforcedBy({ allow, frozen }, goal);
  const unclear = ofKind('unclear').filter((finding) => !isEnforced(finding));
  if (unclear.length > 0)
    warnings.push(
      `Some of what the plan rules out is prose, not a list of paths: ${quotes(unclear)}. Only the reviewer holds the agent to that. To have it enforced, list the paths in scope.frozen or scope.allow.`,
    );
  const isFrozen = covers(frozen);
  return { allow: allow.filter((path) => !isFrozen(path)), frozen, warnings };
}

/** "Nothing else may change" makes a whole list of what was named just before it. */
function withClosersApplied(findings: Finding[]): Finding[] {
  const applied: Finding[] = [];
  let named: Finding[] = [];
  for (const finding of findings) {
    if (finding.kind === 'mention' || finding.kind === 'open') named = [];
    else if (finding.kind === 'work') named = [...named.filter(({ kind }) => kind === 'work'), finding];
    else if (['only', 'editable', 'partly'].includes(finding.kind)) named.push(finding);
    if (finding.kind !== 'closed') applied.push(finding);
    else if (named.length === 0) applied.push({ ...finding, kind: 'unclear', labelled: false });
    else applied.push({ ...finding, kind: 'only', paths: named.splice(0).flatMap(({ paths }) => paths) });
  }
  return applied;
}

function enforcedBy(...sources: Lists[]): (finding: Finding) => boolean {
  const frozen = sources.flatMap(({ frozen }) => frozen);
  const lists = sources.map(({ allow }) => allow).filter((allow) => allow.length > 0);
  const [isFrozen, inLists] = [covers(frozen), lists.map(covers)];
  const isOutOfReach = (path: string) =>
    isFrozen(path) || lists.some((list, index) => !inLists[index]?.(path) && !list.some(covers([path])));
  return ({ paths, text, labelled }) => {
    if (paths.length > 0) return paths.every(isOutOfReach);
    // "Don't touch the tests" is seen to by a frozen test/, and by an allowed list that was thought about.
    const stem = FILE_NOUN.exec(text)?.[0].slice(0, 4).toLowerCase();
    return (
      !labelled && (lists.length > 0 || frozen.some((path) => stem && path.toLowerCase().includes(stem)))
    );
  };
}

function covers(patterns: string[]): (path: string) => boolean {
  const matches = matcher(patterns, '');
  return (path) => matches(inRepository(path, ''));
}
