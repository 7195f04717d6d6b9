import { leadingPaths, type Leniency, type PathList } from './path-list.js';
import type { Label } from './labels.js';
import { readList, readSentence, type Finding } from './sentences.js';
import { hasPath, type PlanText } from './text.js';
import {
  AGENT,
  DO_NOT,
  EDIT,
  EDITABLE,
  EDITED,
  FILE_NOUN,
  FILES,
  FROZEN,
  MAY,
  PATH,
  pattern,
  STAYS,
  THE_ONLY_FILE,
} from './words.js';

/** The first sentence of a line or a list item, or what follows a label. */
export interface Entry {
  text: string;
  /** The rest of its line. */
  later: string;
  label: Label | null;
  /** Whether it is one of the label's entries, and not a remark among them. */
  isListed: boolean;
}

const IT = `(?: (?:it|this|them|these)(?: ${FILES})?)?`;
const tag = (...forms: string[]) =>
  pattern(
    `^(?:(?:it|this|they|these)(?: ${FILES})?(?: is| are|'s)? )?(?:${forms.join('|')})(?: (?:for|to|by) ${AGENT})?$`,
  );

/** Labels that follow a path, each a whole clause of its description. */
const TAGS: [RegExp, Finding['kind']][] = [
  [
    tag(
      `(?:fixed and )?${FROZEN}`,
      STAYS,
      `${DO_NOT} ${EDIT}${IT}`,
      `(?:not|never) ${EDITED}`,
      `leave${IT} alone`,
    ),
    'frozen',
  ],
  [tag(THE_ONLY_FILE), 'only'],
  [
    tag(EDITABLE, `(?:the ${FILES} )?${AGENT} (?:${MAY} )?${EDIT}s?${IT}`, `${EDIT} this(?: ${FILES})?`),
    'editable',
  ],
];
const VERB = pattern(`^(?:${EDIT}|(?:any )?(?:changes|edits) to|create|add) `);
const DEED = pattern(`^(?:${EDIT}|create|add|writ)`);
const THE_REST = pattern(`^(?:(?:every|any)thing else|all other ${FILES})\\.?$`);
const ANOTHER_PATH = pattern(`(?:^|[.;] )${PATH}|${PATH} ?(?=[(—:])`);
/** A name for the paths after it, as in "Core: `a.c`, `b.c`". */
const GROUP = /^[\p{L}\p{N} /-]{1,30}(?::| —) /u;
const SAYS_NOTHING = pattern(`^(?:none|nothing(?: is .*)?|n/a|${DO_NOT} ${EDIT}${IT})\\.?$`);
const NEGATIVE = pattern(`^(?:${DO_NOT}|no|not|nothing)\\b`);

export function readEntry(entry: Entry, plan: PlanText): Finding[] {
  const { text, later, label } = entry;
  const kind = label?.kind;
  if (kind === 'can' || kind === 'cannot') {
    const action = text.replace(/^(?:any )?(?:changes|edits) to /i, 'change ');
    if (DEED.test(action))
      return readSentence(`${kind === 'can' ? 'you may' : 'do not'} ${action}`, later, plan);
  }
  if (label && (kind === 'frozen' || kind === 'only' || kind === 'editable'))
    return readListed(entry, label, kind, plan);

  const list = leadingPaths(text, plan, 'sentence');
  const tagged = list ? tagsOf(list, entry) : [];
  // "Not allowed: `test/`" gives a path where others give a deed.
  if (list && kind === 'cannot' && entry.isListed && /^(?:$|[.:]| —)/.test(list.rest))
    return readList(list, 'frozen', entry, plan);
  const said = readSentence(text, later, plan);
  return tagged.length > 0 ? [...said.filter(({ kind }) => kind !== 'mention'), ...tagged] : said;
}

function readListed(
  entry: Entry,
  label: Label,
  kind: 'frozen' | 'only' | 'editable',
  plan: PlanText,
): Finding[] {
  const { text, later, isListed } = entry;
  const leniency: Leniency = label.literal ? 'any' : label.ofPaths ? 'list' : 'sentence';
  const exclusive =
    kind !== 'frozen' && /^only /i.test(text) && leadingPaths(text.slice('only '.length), plan, leniency);
  if (exclusive && /^\.?$/.test(exclusive.rest)) return [{ kind: 'only', paths: exclusive.paths, text }];
  const said = readSentence(text, later, plan);
  const ungrouped =
    NEGATIVE.test(text) ||
    /\b(read|context|reference|except|exceptions?|see|note)\b/i.test(GROUP.exec(text)?.[0] ?? '')
      ? text
      : text.replace(GROUP, '');
  const list =
    leadingPaths(text, plan, leniency) ?? leadingPaths(ungrouped.replace(VERB, ''), plan, 'sentence');
  const hasSaid = said.some(({ kind }) => !['mention', 'work'].includes(kind));
  // "`a.py` is read-only" speaks for itself, wherever it stands.
  if (list && !(hasSaid && /^ \p{L}/u.test(list.rest) && !/^ (and|only)\b/.test(list.rest))) {
    const tagged = tagsOf(list, entry).filter(
      (finding) => (finding.kind === 'frozen') !== (kind === 'frozen'),
    );
    const paths = list.paths.filter((path) => !tagged.some((finding) => finding.paths.includes(path)));
    const listed = paths.length > 0 ? readList({ ...list, paths }, kind, entry, plan) : [];
    // An entry that allows a part of a file puts the file on the list.
    const isPart = isListed && listed.some(({ kind }) => kind === 'partly');
    const own: Finding[] = isPart
      ? [{ kind, paths, text }]
      : listed.map((finding) => ({ ...finding, labelled: true }));
    return [...own, ...tagged, ...said.filter(({ kind }) => ['frozen', 'closed', 'open'].includes(kind))];
  }

  const found = (kind: Finding['kind']): Finding[] => [
    { kind, paths: plan.pathsIn(text), text, labelled: label.ofPaths },
  ];
  if (kind === 'frozen' && THE_REST.test(text)) return found('closed');
  if (kind === 'frozen' && said.some(({ kind }) => kind === 'only')) return found('unclear');
  if (hasSaid) return said;
  if (kind === 'frozen') {
    const isLimit = hasPath(text) || (isListed && (label.ofPaths || FILE_NOUN.test(text)));
    return isLimit && !SAYS_NOTHING.test(text) ? found('unclear') : [];
  }
  if (kind === 'editable') return isListed ? found('mention') : said;
  return (isListed || hasPath(text)) && !NEGATIVE.test(text) ? found('open') : said;
}

/** The labels after the paths, as in "`a.py` — the judge. Do not modify." */
export function tagsOf(
  { paths, asides, rest }: PathList,
  { text, later }: Pick<Entry, 'text' | 'later'>,
): Finding[] {
  const kindIn = (description: string) => {
    // What follows another path is about that one.
    const own = description.split(ANOTHER_PATH)[0] ?? '';
    const clauses = own.split(/[.,;:!()[\]—]/).map((clause) => clause.trim());
    const kind = TAGS.find(([form]) => clauses.some((clause) => form.test(clause)))?.[1];
    return kind === 'frozen' && /\b(except|unless|other than|apart from|below|above)\b/i.test(own)
      ? 'unclear'
      : kind;
  };
  const found = (kind: Finding['kind'] | undefined, paths: string[]) => (kind ? [{ kind, paths, text }] : []);
  const isDescribed = /^(?:$|:| —| ?[([])/.test(rest);
  const [only] = asides;
  return [
    ...(asides.length === 1 && only && only.path === paths.at(-1) && isDescribed
      ? found(kindIn(only.text), paths)
      : asides.flatMap(({ path, text }) => (isDescribed || rest === '.' ? found(kindIn(text), [path]) : []))),
    ...(isDescribed ? found(kindIn(`${rest} ${later}`), paths) : []),
  ];
}
