import { readEntry, tagsOf } from './entries.js';
import { labelOf, turns, type Label } from './labels.js';
import { leadingPaths } from './path-list.js';
import { readSentence, type Finding } from './sentences.js';
import { hasPath, type PlanText } from './text.js';
import { HEDGE, pattern } from './words.js';

/** A label, where it stands in the plan. */
export interface List extends Label {
  text: string;
  /** Its paths have been given, and what is left under it only describes them. */
  isDone?: boolean;
}

export interface Place {
  /** It is an entry of the list that it stands in, and not a remark among the entries. */
  isEntry: boolean;
  /** A list or a block of code comes next. */
  leadsOn?: boolean;
}

/** No limit is written in so long a sentence, and the patterns would take long over it. */
export const LONGEST_SENTENCE = 2000;
const SENTENCE_END = /(?<=[.!?])(?<!\b(?:e\.g|i\.e|etc|vs)\.) /;
const NEW_TOPIC = /^(?:\w+ )?(?:ideas|notes?|constraints|rules|goals?|metrics?|hints|tips|background):?$/i;
const EXCEPTED = pattern(
  '^(?:(?:the )?(?:one |only )?exceptions?(?: is| are)?:?|except(?: for)?:?|but not|apart from|excluding)(?: |$)',
);
const ADDED = pattern('^(?:also|plus|and)\\b:? ');

/** Reads a plan's statements in their order, and gathers what they say. */
export class StatementReader {
  /** Whether they stand under a heading that speaks of one step or experiment, and not of the whole run. */
  isAside = false;
  /** What was found from each label to the next. */
  private readonly stretches: { list: List | null; found: Finding[] }[] = [{ list: null, found: [] }];

  constructor(private readonly plan: PlanText) {}

  /** Reads a line of marked text, and gives the list that what comes after it belongs to. */
  read(statement: string, standing: List | null, place: Place): List | null {
    const sentences = statement
      .split(SENTENCE_END)
      .filter(({ length }) => length > 0 && length <= LONGEST_SENTENCE);
    let list = standing;
    for (const [index, sentence] of sentences.entries()) {
      const later = sentences.slice(index + 1, index + 5).join(' ');
      const opened = index === 0 || sentence.includes(':') ? this.open(sentence, list) : null;
      list = opened?.list ?? list;
      const text = opened?.rest ?? sentence;
      const leadsOn = text.endsWith(':') || (place.leadsOn === true && !later && !text.endsWith('.'));
      if (text === '' || (list && this.amends(text, list))) continue;
      if (list && !list.isDone && leadsOn && !hasPath(text) && !leadingPaths(text, this.plan, 'list'))
        list = this.introduce(text, list);
      else if (opened || index === 0)
        list = this.readFirst(text, later, list, opened !== null || place.isEntry);
      else this.readLater(text, later, list);
    }
    return list;
  }

  /** Takes only the labels after a path, from a line that may be no more than an example. */
  readTags(text: string, later = ''): void {
    const listed = leadingPaths(text, this.plan, 'sentence');
    if (listed) this.add(tagsOf(listed, { text, later }), null);
  }

  findings(): Finding[] {
    return this.stretches.flatMap(({ list, found }, index): Finding[] => {
      if (!list) return found;
      const has = (...kinds: Finding['kind'][]) => found.some(({ kind }) => kinds.includes(kind));
      // "In scope" with no path under it lists features, and has no bearing on a list of files elsewhere.
      if (!list.ofPaths)
        return has('only')
          ? found
          : found.filter(
              ({ labelled, paths }) => labelled !== false || paths.length > 0 || list.kind !== 'only',
            );
      const isEmpty = found.every(({ kind }) => kind === 'mention' || kind === 'work');
      const isTitle = found.length === 0 && index < this.stretches.length - 1;
      return isEmpty && !isTitle && !/\b(none|nothing)\.?$/i.test(list.text)
        ? [...found, { kind: 'unclear', paths: [], text: list.text, labelled: true }]
        : found;
    });
  }

  private open(sentence: string, standing: List | null): { list: List; rest: string } | null {
    const opened = labelOf(sentence);
    // "Do not modify." after a path is about that path, and starts no list.
    const isRemark =
      opened?.rest === '' &&
      !hasPath(sentence) &&
      (sentence.endsWith('.') || (standing?.isDone && !sentence.endsWith(':')));
    if (!opened || isRemark) return null;
    const list = { ...opened.label, text: sentence };
    this.stretches.push({ list, found: [] });
    if (opened.isHedged && list.kind === 'only')
      this.add([{ kind: 'open', paths: [], text: sentence }], list);
    return { list, rest: opened.rest };
  }

  /** Takes "Also `a.py`" and "Except `a.py`", which add to the list before them or take from it. */
  private amends(text: string, list: List): boolean {
    if (!hasPath(text) || (list.kind !== 'frozen' && list.kind !== 'only')) return false;
    const [added, excepted] = [ADDED.exec(text), EXCEPTED.exec(text)];
    const opening = (added ?? excepted)?.[0];
    const listed = opening && leadingPaths(text.slice(opening.length), this.plan, 'sentence');
    // "Also `a.py` is read-only" is a sentence of its own.
    if (!listed || (added && !/^(?:\.?$| —| for )/.test(listed.rest))) return false;
    const opposite = list.kind === 'frozen' ? 'editable' : 'frozen';
    this.add([{ kind: added ? list.kind : opposite, paths: listed.paths, text }], list);
    return true;
  }

  private introduce(text: string, list: List): List {
    if (NEW_TOPIC.test(text)) return { ...list, kind: 'prose' };
    if (list.kind === 'frozen' && /^exceptions?\b/i.test(text)) return { ...list, kind: 'editable' };
    const isTurned = turns(text, list);
    if (list.kind === 'only' && (HEDGE.test(text) || /\b(anything|everything|except)\b/i.test(text)))
      this.add([{ kind: 'open', paths: [], text, labelled: list.ofPaths }], list);
    else if (isTurned && list.kind === 'frozen')
      this.add([{ kind: 'unclear', paths: [], text, labelled: true }], list);
    return isTurned ? { ...list, kind: 'prose' } : list;
  }

  private readFirst(text: string, later: string, list: List | null, isListed: boolean): List | null {
    // Below an entry, only a line that starts with paths and goes on to describe them is one more entry.
    const isDescription =
      list?.isDone && leadingPaths(text, this.plan, 'list')?.rest.search(/^(?:\.?$|:| —)/) !== 0;
    const found = readEntry({ text, later, label: isDescription ? null : list, isListed }, this.plan);
    this.add(isDescription ? found.filter(({ kind }) => kind !== 'mention') : found, list);
    if (!list || !hasPath(text)) return list;
    return /\b(except|but|excluding)\b.*:$/i.test(text)
      ? { ...list, kind: 'prose' }
      : { ...list, isDone: true };
  }

  private readLater(text: string, later: string, list: List | null) {
    const found = readSentence(text, later, this.plan);
    this.add(list?.isDone ? found.filter(({ kind }) => kind !== 'mention') : found, list);
    this.readTags(text, later);
  }

  private add(found: Finding[], list: List | null) {
    for (const finding of found) {
      const isPassing = this.isAside && !list && ['frozen', 'only', 'closed'].includes(finding.kind);
      this.stretches.at(-1)?.found.push(isPassing ? { ...finding, kind: 'unclear' } : finding);
    }
  }
}
