import { hasPath } from './text.js';
import {
  AGENT,
  DO_NOT,
  EDIT,
  EDITABLE,
  EDITED,
  EXCEPTION,
  FILES,
  FROZEN,
  HEDGE,
  MAY,
  PATH,
  pattern,
  STAYS,
  THE_ONLY_FILE,
} from './words.js';

/** What the entries under a label are. */
export interface Label {
  /**
   * `frozen` paths; the `only` paths that may change; paths that are `editable`, perhaps among others; things
   * that the agent `can` or `cannot` do; or `prose`, where words have turned the meaning of the label above.
   */
  kind: 'frozen' | 'only' | 'editable' | 'can' | 'cannot' | 'prose';
  /** Whether it promises paths, so that an entry which is none is worth a warning. */
  ofPaths: boolean;
  /** Whether whatever is set as code under it is a path. */
  literal?: boolean;
}

const THESE = `(?:(?:any of )?(?:these|the following|the)(?: \\w+)? ${FILES}(?: below)?|(?:any of )?(?:these|the following)|${FILES}(?: (?:in|under|matching)(?: these \\w+| the following)?)?)`;
const THINGS = `(?:${FILES}(?: (?:and|&|/) ${FILES})?|code|areas?|surface|zones?|list|scope)`;
const WHAT = `(?:what|things|${FILES})(?: that)?`;
const ONLY = `(?:${AGENT} )?(?:(?:${MAY}|should|must) )?(?:only ${EDIT}|${EDIT} only)`;

const whole = (...forms: string[]) => pattern(`^(?:the )?(?:${forms.join('|')})$`);

const LABELS: [RegExp, Label][] = [
  [whole(`(?:read[ -]?only|forbidden)(?: ${THINGS})?`), { kind: 'frozen', ofPaths: true, literal: true }],
  [whole(`allowed paths?(?: (?:to|for|in) [a-z ]+)?`), { kind: 'only', ofPaths: true, literal: true }],
  [
    whole(
      `(?:${FILES} )?${FROZEN}(?: ${THINGS})?`,
      `(?:protected|locked|fixed|untouchable|restricted|disallowed|denied) ${FILES}|protected|hands off|leave alone`,
      `(?:${WHAT} )?${DO_NOT} ${EDIT}(?: ${THESE})?`,
      `${WHAT} (?:not to|to not|to never) ${EDIT}|${WHAT} to leave alone`,
      `(?:${WHAT}|${THESE}) (?:(?:is|are) ${FROZEN}|${STAYS})`,
      `${FILES} (?:out of|not in) scope|out[ -]of[ -]scope ${FILES}`,
    ),
    { kind: 'frozen', ofPaths: true },
  ],
  [whole('(?:explicitly )?(?:out[ -]of[ -]scope|not in scope)'), { kind: 'frozen', ofPaths: false }],
  [
    whole(
      `${FILES} in[ -]scope(?: for (?:modification|editing|changes|optimi[sz]ation|this \\w+))?|in[ -]scope ${FILES}|(?:file|edit|write) scope`,
      `${EDITABLE}(?: ${THINGS})?|(?:allowed|permitted) (?:${FILES}|to ${EDIT})(?: to ${EDIT})?`,
      `${WHAT} (?:${AGENT} ${MAY} ${EDIT}|(?:may|can) (?:change|be ${EDITED}))`,
      `${ONLY}(?: ${THESE})?`,
      `only ${THESE} (?:(?:may|can|should) (?:change|be ${EDITED})|(?:is|are) ${EDITABLE})`,
      `${THE_ONLY_FILE.slice('the '.length)}(?: is| are)?`,
    ),
    { kind: 'only', ofPaths: true },
  ],
  [whole('in[ -]scope|allowed'), { kind: 'only', ofPaths: false }],
  [
    whole(
      `scope|target ${FILES}|${FILES} to (?:${EDIT}|optimi[sz]e)`,
      `(?:${AGENT} )?${MAY} (?:also )?${EDIT}(?: ${THESE})?`,
    ),
    { kind: 'editable', ofPaths: false },
  ],
  [
    whole(`(?:${WHAT} )?${DO_NOT}(?: do)?|what not to do|don'ts|not allowed|prohibited`),
    { kind: 'cannot', ofPaths: false },
  ],
  [
    whole(`(?:${WHAT} )?${AGENT} ${MAY}(?: do)?|allowed (?:actions|changes)`),
    { kind: 'can', ofPaths: false },
  ],
  [pattern('^(?:read[ -]?only|forbidden) [a-z ]+$'), { kind: 'frozen', ofPaths: false }],
];

const HEAD = pattern(
  `^((?:[^:—()\\ue000-\\uf8ff]|\\([^()]*\\)){1,120}?)(?:\\.?$|:| —| =| (?:are|is) (?=${PATH}))(.*)$`,
);
const BEFORE_PATHS = pattern(`^((?:read[ -]?only|forbidden|allowed paths?)(?: ${FILES})?) (${PATH}.*)$`);
const UNFINISHED = pattern('^(?:read[ -]?only|forbidden|allowed paths?)\\b');

/** The label that marked text starts with, and what follows it. */
export function labelOf(text: string): { label: Label; rest: string; isHedged: boolean } | null {
  const [, head = '', rest = ''] = BEFORE_PATHS.exec(text) ?? HEAD.exec(text) ?? [];
  const asides = [...head.matchAll(/\(([^()]*)\)/g)].map(([, aside = '']) => aside);
  const words = head.replace(/\([^()]*\)|[^\p{L}\p{N}\p{Pd}'/&, ]/gu, '').trim();
  const find = (words: string) => LABELS.find(([form]) => form.test(words))?.[1];
  // "Files (do not edit)" and "Files in scope (read-only)" are labelled by what is in the brackets.
  const inBrackets = pattern(`\\b${FILES}\\b`).test(words)
    ? asides.map(find).find((label) => label?.ofPaths)
    : undefined;
  const label = inBrackets ?? find(words);
  // "Allowed paths do not include `a.py`" starts as a label, and then goes its own way.
  if (!label)
    return UNFINISHED.test(text) && hasPath(text)
      ? { label: { kind: 'prose', ofPaths: true }, rest: '', isHedged: false }
      : null;
  const isTurned =
    EXCEPTION.test(head) ||
    (label.kind === 'only' && asides.some((aside) => /\b(read|review|context)/i.test(aside)));
  return {
    label: isTurned ? { kind: 'prose', ofPaths: true } : label,
    rest: rest.trim(),
    isHedged: HEDGE.test(head),
  };
}

const OPPOSITE: Partial<Record<Label['kind'], RegExp>> = {
  frozen: pattern(`\\b(?<!(?:not|non|never)[ -])(?:${EDITABLE}|allowed|${MAY} (?:only )?${EDIT})\\b`),
  only: pattern(
    `\\b(?:not|never|don't|off.limits|frozen|read|reading|context|references?|notes?|background|why)\\b`,
  ),
};

/** Whether words that introduce a list turn the meaning of the label above, as "Everything except:" does. */
export const turns = (text: string, { kind }: Label): boolean =>
  !hasPath(text) &&
  (EXCEPTION.test(text) || (OPPOSITE[kind === 'editable' ? 'only' : kind]?.test(text) ?? false));
