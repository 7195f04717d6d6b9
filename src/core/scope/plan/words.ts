// The words in which plans limit what may change, as parts of regular expressions over marked text.

// Without the `u` flag, with which patterns of this size take seconds to compile.
export const pattern = (source: string): RegExp => new RegExp(source, 'i');

// A plan is read by patterns over its words. So that `but.py` is no word and its dot ends no sentence,
// each path is first replaced by a mark, one private-use character, and so is other code.
export const MARKS = { path: [0xe000, 0xefff], code: [0xf000, 0xf8ff] } as const;
const markClass = ([first, last]: readonly [number, number]) =>
  `[${String.fromCharCode(first)}-${String.fromCharCode(last)}]`;
export const PATH = markClass(MARKS.path);
export const CODE = markClass(MARKS.code);

export const EDIT = '(?:modify|edit|change|touch|alter|update|rewrite)';
export const EDITED = '(?:modified|edited|changed|touched|altered)';

export const AGENT = '(?:you|we|(?:the )?agents?)';
export const MAY = `(?:may|can|(?:(?:are|is) )?(?:allowed|free|permitted) to|feel free to)`;
const MUST_NOT = `(?:(?:do|must|may|should|shall|can) ?not|(?:do|must|should|ca)n'?t|(?:(?:must|should|may) )?never|(?:(?:are|is) )?(?:not (?:allowed|permitted)|forbidden) to)(?: ever)?`;
/** "do not", "you must never" */
export const DO_NOT = `(?:${AGENT} )?${MUST_NOT}`;

export const FILES = '(?:files?|paths?|folders?|director(?:y|ies)|dirs?)';
export const FROZEN = '(?:strictly )?(?:read[ -]?only|frozen|off[ -]limits|immutable|forbidden|not editable)';
export const EDITABLE = '(?:editable|writable|writeable|mutable|modifiable)';
export const EXCEPT = '(?:except(?: for)?|excluding|other than|apart from|besides|but(?: not)?)';
export const STAYS = `(?:${MUST_NOT} (?:be ${EDITED}|change)|(?:must |should )?(?:stays?|remains?|be left|be kept) (?:unchanged|untouched|unmodified|alone|as (?:it is|they are|is)|${FROZEN})|(?:is|are) not to be ${EDITED})`;
/** "the only file you may edit" */
export const THE_ONLY_FILE = `the (?:only|one|single) (?:${EDITABLE} ${FILES}|${FILES} (?:that )?(?:${AGENT} (?:(?:${MAY}|should|will|need to) )?${EDIT}s?|to ${EDIT}|(?:may|can) (?:change|be ${EDITED})))`;

export const EXCEPTION = pattern(
  `\\b(?:except(?:ions?)?|excluding|but|unless|besides|other than|apart from)\\b|\\bnot ${PATH}`,
);

/** Says that a list is not the whole of it. */
export const HEDGE = pattern(
  `\\b(?:etc|e\\.g|such as|for example|and so on|among others|includ(?:e|es|ing)|mostly|mainly|primar(?:y|ily)|likely|probably|suggested|not (?:exhaustive|limited)|non-exhaustive|start(?:ing)? (?:with|points?)|plus|as well as|also|in addition)\\b|\\.\\.\\.|…`,
);

/** Words that stand for files without giving a path. */
export const FILE_NOUN = pattern(
  `\\b(?:${FILES}|tests?|test suite|harness|benchmarks?|evaluat(?:or|ion)|eval|scripts?|fixtures?|data(?:sets?)?|modules?)\\b`,
);

const VERB =
  '(?:modify|edit|change|touch|alter|update|rewrite|read|open|create|add|write|delete|remove|rename|move|replace|weaken|skip|commit)';
const VERBS = new RegExp(`\\b${VERB}(?:(?:,? (?:or|and|nor) |, |/)${VERB}\\b)+`, 'gi');
const SYNONYM =
  /\b(?:modifying|editing|changing|touching|altering|updating|rewriting|overwrit(?:e|ing)|writ(?:e|ing) (?:to|in|into|under)|(?:tamper|mess)(?:ing)? with|(?:make|making) (?:any )?(?:changes|edits) (?:to|in))\b/gi;
const ONE_EDIT = pattern(`\\b${EDIT}\\b`);

/** One verb for "tampering with" or "read, edit or delete", which keeps the patterns small. */
export const withPlainVerbs = (text: string): string =>
  text
    .replace(SYNONYM, (verb) => (/^[A-Z]/.test(verb) ? 'Change' : 'change'))
    .replace(VERBS, (verbs) => ONE_EDIT.exec(verbs)?.[0] ?? verbs);
