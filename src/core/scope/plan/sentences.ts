import { leadingPaths, type PathList } from './path-list.js';
import { hasPath, type PlanText } from './text.js';
import {
  AGENT,
  DO_NOT,
  EDIT,
  EDITABLE,
  EDITED,
  EXCEPT,
  EXCEPTION,
  FILE_NOUN,
  FILES,
  FROZEN,
  HEDGE,
  MAY,
  PATH,
  pattern,
  STAYS,
  THE_ONLY_FILE,
} from './words.js';

/** One thing that a plan says about paths. */
export interface Finding {
  kind:
    | 'frozen'
    /** These may change, and no others. */
    | 'only'
    /** These may change, and it doesn't say whether others may. */
    | 'editable'
    /** Something in these may change, so an allowed list must hold them. */
    | 'partly'
    /** The agent is told to work on these. */
    | 'work'
    | 'mention'
    /** Nothing may change but what was just named. */
    | 'closed'
    /** More may change than any list of paths gives. */
    | 'open'
    /** A limit that is no list of paths. */
    | 'unclear';
  paths: string[];
  /** The marked text that says so. */
  text: string;
  /** Whether it stands under a label that promises paths. */
  labelled?: boolean;
}

const start = (...forms: string[]) => pattern(`^(?:${forms.join('|')})`);
const ANYTHING = `(?:anything|everything|(?:any |all |every )?(?:other )?(?:${FILES}|code))(?: else)?(?: in (?:the|this) \\w+)?`;
const OUTSIDE = `(?:${EXCEPT}|outside(?: of)?|not in)`;
const THE_REST = `(?:(?:anything|everything) else|(?:any|all|every) other ${FILES}|other ${FILES}|the rest(?: of the \\w+)?)(?: in (?:the|this) \\w+)?`;
const CHANGES = '(?:(?:all|your|all your|any|the) )?(?:code )?(?:changes|edits|modifications)';
const YOU_MAY = `(?:${AGENT} )?${MAY}(?: also| freely)?`;
const MAY_CHANGE = `(?:(?:may|can|should) (?:also )?(?:change|be ${EDITED})|(?:is|are) (?:also )?(?:${EDITABLE}|fair game|in scope))`;

/** The words before a list of paths, the words after it, and what they make of it. */
const FORMS: [before: RegExp, after: RegExp | null, kind: Finding['kind']][] = [
  [
    start(
      `(?:${AGENT} )?(?:(?:${MAY}|should|must|will) )?(?:only (?:ever )?(?:${EDIT}|work (?:in|on))|(?:${EDIT}|work|(?:make )?${CHANGES}) only(?: in| on| to| inside| within)?) `,
      `${AGENT} (?:are|is) only (?:allowed|permitted) to ${EDIT} `,
      `(?:limit|restrict|confine|keep) ${CHANGES} (?:to|within|inside|in) `,
      `${CHANGES} (?:are|(?:must|should) (?:be|stay|remain)) (?:(?:limited|restricted|confined) to|within|inside|in) `,
      `${THE_ONLY_FILE} (?:is|are) `,
      `(?:${DO_NOT} ${EDIT} ${ANYTHING},?|${EDIT} (?:nothing|no ${FILES})) ${OUTSIDE} `,
    ),
    null,
    'only',
  ],
  [start('only '), start(` ${MAY_CHANGE}`), 'only'],
  [start(''), start(` (?:is|are) ${THE_ONLY_FILE}`), 'only'],
  [start(`${ANYTHING} ${OUTSIDE} `), start(` (?:(?:is|are) ${FROZEN}|${STAYS})`), 'only'],
  [start(`${DO_NOT} ${EDIT}:? `, `(?:make )?no ${CHANGES} (?:to|in|under) `, 'hands off '), null, 'frozen'],
  [
    start('(?:leave|keep) '),
    start(' (?:alone|untouched|unchanged|unmodified|as (?:it is|they are|is))'),
    'frozen',
  ],
  [start('(?:treat|consider) '), start(` (?:as )?${FROZEN}`), 'frozen'],
  [start(''), start(` (?:(?:is|are) (?:fixed and )?${FROZEN}|${STAYS})`), 'frozen'],
  [start(`${YOU_MAY} ${EDIT} ${ANYTHING},? ${EXCEPT} `), null, 'frozen'],
  [start(`${YOU_MAY} (?:${EDIT}|create|add) `), null, 'editable'],
  [start(''), start(` ${MAY_CHANGE}`), 'editable'],
  [start(`(?:${EDIT}|optimi[sz]e|improve|speed up|tune|work (?:in|on)) `), null, 'work'],
];

const LEAD_IN = start(
  '(?:(?:very )?important|critical|note|warning|remember|(?:hard )?(?:rules?|constraints?)(?: \\d+)?|scope)(?::| —|,) ',
  '(?:please|also|and|but|so),? ',
  '\\d+[.)] ',
);
const CLAUSE = pattern(
  `; | — |(?:,| and| but|, (?:and|but|so)) (?=${DO_NOT} |feel free |you (?:may|can) |leave |nothing else|no other |everything else)`,
);
/** What follows such an opening holds only at times. */
const CIRCUMSTANCE = start(
  '(?:if|when|whenever|while|until|unless|once|after|before|during|at first|for now|in (?!this|general|short))\\b',
);
const CLOSER = start(
  `(?:nothing else|no other ${FILES}|no ${CHANGES} (?:elsewhere|anywhere else|to ${THE_REST}))(?: ${MAY_CHANGE}| in [\\w ]+)?$`,
  `(?:${DO_NOT} ${EDIT} ${THE_REST}|${EDIT} (?:nothing else|no other ${FILES})|leave ${THE_REST} (?:alone|untouched|unchanged))$`,
  `${THE_REST} (?:(?:is|are) ${FROZEN}|${STAYS})$`,
);
const OPENER = start(
  `${THE_REST} ${MAY_CHANGE}`,
  `${YOU_MAY} (?:${EDIT}|create|add|write|writing)\\b.{0,40}\\b(?:${FILES}|modules?|helpers?|tests?|scripts?|anything else)\\b`,
  `(?:new|other|additional) (?:\\w+ )?(?:${FILES}|modules|helpers) (?:are (?:fine|ok|okay|allowed|welcome)|(?:may|can) be)`,
  `(?:only )?${EDIT} (?:any )?other ${FILES} (?:only )?(?:if|when|as)\\b`,
  `(?:this|the) list is (?:not (?:exhaustive|complete)|(?:only |just )?a (?:start|guide|suggestion))`,
);
const PERMISSION = pattern(
  `^${YOU_MAY} (?:${EDIT}|create|add|tune|tweak|adjust|extend|refactor|optimi[sz]e|remove)\\b(?:.* (?:in|to|under|inside))? (?:the )?${PATH}|${PATH}.* (?:may|can) (?:also )?be ${EDITED}`,
);
const PROHIBITION = pattern(`(?:^|[,:(] ?|\\b(?:and|but|then|please) )(?:${DO_NOT}|avoid) ${EDIT}\\b(.*)`);
const RESTRICTION = pattern(
  `(?:^|[,:] |\\b${AGENT} (?:${MAY} |should |must )?)(?:only ${EDIT}|${EDIT} only)\\b(.*)`,
);
const STATE = pattern(`^(.*) (?:(?:is|are) ${FROZEN}|${STAYS})`);
/** A limit on what the code does, or on the size of a step, is no limit on paths. */
const NOT_OF_PATHS =
  /\b(behaviou?r|apis?|interfaces?|signatures?|outputs?|formats?|semantics|results?|layout|structures?|types?|at a time|per \w+)\b/i;

/** What a sentence says by itself, clause by clause. `following` is the rest of its line. */
export function readSentence(sentence: string, following: string, plan: PlanText): Finding[] {
  const clauses = sentence.replace(/[.!]$/, '').split(CIRCUMSTANCE.test(sentence) ? /; / : CLAUSE);
  return clauses.flatMap((clause, index) => {
    const later = [...clauses.slice(index + 1, index + 4), following].join('. ');
    return readClause(clause.replace(LEAD_IN, '').replace(LEAD_IN, ''), later, plan);
  });
}

function readClause(text: string, later: string, plan: PlanText): Finding[] {
  const found = (kind: Finding['kind'], paths = plan.pathsIn(text)): Finding => ({ kind, paths, text });
  if (CLOSER.test(text)) return [found('closed')];
  for (const [before, after, kind] of FORMS) {
    const opening = before.exec(text)?.[0];
    const list = opening === undefined ? null : leadingPaths(text.slice(opening.length), plan, 'sentence');
    const closing = list && (after ? after.exec(list.rest)?.[0] : '');
    if (list && typeof closing === 'string')
      return readList({ ...list, rest: list.rest.slice(closing.length) }, kind, { text, later }, plan);
  }
  if (PERMISSION.test(text) && !EXCEPTION.test(text)) return [found('partly')];
  if (OPENER.test(text) && !hasPath(text)) return [found('open')];
  const restricted = RESTRICTION.exec(text)?.[1];
  const object = PROHIBITION.exec(text)?.[1] ?? restricted ?? STATE.exec(text)?.[1] ?? '';
  if ((hasPath(object) || FILE_NOUN.test(object)) && !NOT_OF_PATHS.test(object))
    return [found('unclear'), ...(restricted && !EXCEPTION.test(text) ? [found('partly')] : [])];
  return hasPath(text) ? [found('mention')] : [];
}

const COMPLETE = start(
  '(?:,? (?:at all|in any way|ever|under any circumstances?|for any reason|(?:in|during|for) this \\w+|only|either|too))?' +
    `(?:$|[.!;:]| —| ?\\(|,? (?:which|because|since|as (?!needed|well|long|necessary))|, (?:it|they|this|these|so|the only)\\b|,? (?:and )?(?:nothing else|no other))`,
);
const CONTINUED = start(',| (?:and|or|nor|&|plus) ');
const BUT_NOT = start(`,? (?:— )?(?:(?:everything|anything|all(?: of it)?) )?${EXCEPT} `);
const EXCLUSIVE = pattern(
  `^,? only\\b|(?:^ ?|[.,(—] ?)(?:(?:this|it|that|these|which) (?:is |are )?)?${THE_ONLY_FILE}|\\bonly this ${FILES}`,
);
const CONDITION = pattern(
  `\\b(?:except|unless|excluding|other than|apart from|until|without (?:ask|approv|permis))|(?:\\bbut\\b.*|^not )${PATH}|(?<!not |never )\\b${MAY} (?:${EDIT}|be ${EDITED})|\\b(?:functions?|methods?|class|sections?|block|lines?) only\\b`,
);
const MORE = pattern(`(?:^|[—(] ?)(?:(?:and|plus|along with|together with|etc)\\b|also ${PATH})`);

/** What a list of paths comes to, given the words that follow it in its clause, and `later` on its line. */
export function readList(
  { paths, asides, rest }: PathList,
  kind: Finding['kind'],
  { text, later }: { text: string; later: string },
  plan: PlanText,
): Finding[] {
  const found = (kind: Finding['kind'], named = paths): Finding => ({ kind, paths: named, text });
  const remarks = [rest, ...asides.map(({ text }) => text)];
  const isComplete = COMPLETE.test(rest);
  if (kind === 'frozen') {
    const [next = ''] = later.split('. ');
    const isConditional =
      remarks.some((remark) => CONDITION.test(remark)) ||
      /^(except|unless|other than|apart from|but)\b/i.test(next);
    if (isConditional || !(isComplete || CONTINUED.test(rest))) return [found('unclear', plan.pathsIn(text))];
    const hasMore = !isComplete && (hasPath(rest) || FILE_NOUN.test(rest));
    return [found('frozen'), ...(hasMore ? [found('unclear', plan.pathsIn(rest))] : [])];
  }

  const excepted = remarks.flatMap((remark) => {
    const opening = BUT_NOT.exec(remark) ?? start(`${EXCEPT} |not `).exec(remark);
    if (!opening) return [];
    const list = leadingPaths(remark.slice(opening[0].length), plan, 'sentence');
    return list && COMPLETE.test(list.rest) ? found('frozen', list.paths) : found('unclear', []);
  });
  const isWhole =
    (isComplete || BUT_NOT.test(rest) || EXCLUSIVE.test(rest)) &&
    !remarks.some((remark) => MORE.test(remark));
  if (isWhole)
    return [
      found(
        kind !== 'only' && [rest, later, ...remarks].some((words) => EXCLUSIVE.test(words)) ? 'only' : kind,
      ),
      ...excepted,
    ];
  const hasMore = CONTINUED.test(rest) || HEDGE.test(rest) || hasPath(rest) || isComplete;
  if (kind === 'work') return [found(hasMore ? 'mention' : 'work')];
  if (hasMore) return [found('open', plan.pathsIn(text))];
  return [found('partly'), ...(kind === 'only' ? [found('unclear')] : [])];
}
