import type { PlanText } from './text.js';
import { CODE, FILES, PATH, pattern } from './words.js';

export interface PathList {
  paths: string[];
  /** What stands in brackets between the paths, with the path before it. */
  asides: { path: string; text: string }[];
  /** The text after the last path. */
  rest: string;
}

/**
 * What counts as a path besides what looks like one. In a `sentence`, nothing. In a `list`, a word that names
 * a folder. Under a label that says "paths", `any` code, and any word with a slash or a dot.
 */
export type Leniency = 'sentence' | 'list' | 'any';

const BEFORE = pattern(
  `^(?:(?:(?:the|any|all|of|existing|new|and|source|test) ){0,4}(?:${FILES}|code|contents?|anything|everything|tests|all) (?:in|under|inside|within|below|matching|of) )?(?:(?:the|both|either) )?(?:(?:${FILES}|script) (?=${PATH}))?`,
);
// "the evaluator (`a.py`)" and "the benchmark's inputs in `data/`" say what the path is, and not which part of it.
const DESCRIPTION = `(?:(?:the|any) )?(?:[\\w']+ )?(?:${FILES}|evaluator|script|harness|benchmarks?|tests|suite|data(?:set)?|inputs|fixtures)`;
const DESCRIBED = pattern(`^${DESCRIPTION} (?:\\((${PATH}(?:, ${PATH})*)\\)|(?:(in|under) )?(${PATH}))`);
const NAME = pattern(`^(?:(${PATH})|(${CODE})|([^ ,;:()]*[^ ,;:().]))`);
const NOT_A_DESCRIPTION = /^(?:the |any )?(?:no|not|only|other|some|read|run|see|use|edit|modify|change)\b/i;
const NOUN = pattern(`^ (?:${FILES}|script|module|package|tree)\\b`);
const ASIDE = /^ ?\(([^()]*)\)/;
const BETWEEN = pattern(`^(?:[,;]? (?:and/or|and|or|nor|&|\\+|/) |[,;] ?| (?=${PATH}))`);
const AFTER_A_WORD = /^(?:$|[,;.:]| [—(&]| (?:and|or|only) ?)/;

/** The paths that marked text starts with, as in "`a.py` (the judge), data/ and anything in `b/`". */
export function leadingPaths(text: string, plan: PlanText, leniency: Leniency): PathList | null {
  const list: PathList = { paths: [], asides: [], rest: text };
  for (let next: string | null = text; next !== null;) {
    const found = firstPath(next, plan, leniency);
    if (!found) break;
    const aside = ASIDE.exec(found.rest);
    if (aside) list.asides.push({ path: found.path, text: aside[1] ?? '' });
    list.paths.push(found.path);
    list.rest = found.rest.slice(aside?.[0].length ?? 0);
    const between = BETWEEN.exec(list.rest);
    next = between && list.rest.slice(between[0].length);
  }
  return list.paths.length > 0 ? list : null;
}

function firstPath(described: string, plan: PlanText, leniency: Leniency) {
  const text = described.replace(DESCRIBED, (all, bracketed?: string, within?: string, path = '') =>
    NOT_A_DESCRIPTION.test(all) || (within && !/[/*]$/.test(plan.meaningOf(String(path))))
      ? all
      : (bracketed ?? String(path)),
  );
  const before = BEFORE.exec(text)?.[0] ?? '';
  const [name = '', marked, code, word] = NAME.exec(text.slice(before.length)) ?? [];
  const after = text.slice(before.length + name.length);
  const noun = NOUN.exec(after)?.[0] ?? '';
  const path = plan.meaningOf(name);
  const isPath =
    marked !== undefined ||
    (code !== undefined && leniency === 'any' && !/^[!~$]|^$|\(\)/.test(path)) ||
    (word !== undefined && /folder|dir/i.test(noun) && plan.exists(word)) ||
    (word !== undefined &&
      leniency !== 'sentence' &&
      before === '' &&
      AFTER_A_WORD.test(after) &&
      isNamed(word));
  return isPath ? { path, rest: after.slice(noun.length) } : null;

  function isNamed(word: string) {
    return (
      plan.exists(word) ||
      (leniency === 'any' && /[/\\]|\.\w/.test(word) && !/^(n\/a|e\.g|i\.e)$/i.test(word))
    );
  }
}
