import type { Nodes } from 'mdast';
import { fromMarkdown } from 'mdast-util-from-markdown';
import { leadingPaths } from './path-list.js';
import { readEntry, tagsOf } from './plan-entries.js';
import { labelOf, turns, type Label } from './plan-labels.js';
import { statementsIn } from './plan-lines.js';
import { readSentence, type Finding } from './plan-sentences.js';
import { hasPath, type PlanText } from './plan-text.js';
import { HEDGE } from './plan-words.js';

/** A label, where it stands in the plan. */
interface List extends Label {
  text: string;
  /** How many findings there were before it. */
  start: number;
  /** Its paths have been given, and what is left under it only describes them. */
  isDone?: boolean;
}

const SENTENCE_END = /(?<=[.!?])(?<!\b(?:e\.g|i\.e|etc|vs)\.) /;
/** No limit is written in so long a sentence, and the patterns would take long over it. */
const LONGEST_SENTENCE = 2000;
/** Under such a heading, a sentence speaks of one step or of an experiment, and not of the whole run. */
const ASIDE =
  /^(?:(?:phase|step|stage|task|round|experiment|idea|option) (?:\d+|[a-z])\b|(?:\w+ )?(?:ideas|examples?|history|dead ends)\b|what.* tried)/i;

/** All that a plan says about paths, in its order. */
export function findingsIn(markdown: string, plan: PlanText): Finding[] {
  const findings: Finding[] = [];
  const source = (node: Nodes) => markdown.slice(node.position?.start.offset, node.position?.end.offset);
  const lists: List[] = [];
  let asideDepth: number | null = null;

  function open(label: Label, text: string): List {
    const list = { ...label, text, start: findings.length };
    lists.push(list);
    return list;
  }

  function add(found: Finding[], list: List | null) {
    for (const finding of found) {
      const isPassing = asideDepth !== null && !list && ['frozen', 'only', 'closed'].includes(finding.kind);
      findings.push(isPassing ? { ...finding, kind: 'unclear' } : finding);
    }
  }

  /** Reads a line, and gives the list that what comes after it belongs to. */
  function readStatement(
    statement: string,
    standing: List | null,
    place: { isItem: boolean; leadsOn: boolean },
  ): List | null {
    const sentences = statement
      .split(SENTENCE_END)
      .filter(({ length }) => length > 0 && length <= LONGEST_SENTENCE);
    let list = standing;
    for (const [index, sentence] of sentences.entries()) {
      const later = sentences.slice(index + 1, index + 5).join(' ');
      // "Do not modify." after a path's description is about that path, and starts no list.
      const opened = index === 0 || sentence.includes(':') ? labelOf(sentence) : null;
      const isLabel =
        opened &&
        (opened.rest !== '' || hasPath(sentence) || !sentence.endsWith('.')) &&
        !(list?.isDone && opened.rest === '' && !sentence.endsWith(':') && place.isItem);
      if (isLabel) {
        list = open(opened.label, sentence);
        if (opened.isHedged && list.kind === 'only') add([{ kind: 'open', paths: [], text: sentence }], list);
      }
      const text = isLabel ? opened.rest : sentence;
      if (text === '') continue;
      const isIntroduction =
        !hasPath(text) && (text.endsWith(':') || (place.leadsOn && !later && !text.endsWith('.')));
      if (list && !list.isDone && isIntroduction && !leadingPaths(text, plan, 'list')) {
        list = introduce(text, list);
      } else if (isLabel || index === 0) {
        list = readFirst(text, later, list, Boolean(isLabel) || place.isItem);
      } else {
        const isAddition = list?.kind === 'only' && /^(also|plus|and)\b/i.test(text) && hasPath(text);
        add(isAddition ? [{ kind: 'partly', paths: plan.pathsIn(text), text }] : [], list);
        add(
          readSentence(text, later, plan).filter(({ kind }) => kind !== 'mention' || !list?.isDone),
          list,
        );
      }
    }
    return list;
  }

  function introduce(text: string, list: List): List {
    const isTurned = turns(text, list);
    if (list.kind === 'only' && (HEDGE.test(text) || /\b(any|every)thing\b/i.test(text)))
      add([{ kind: 'open', paths: [], text, labelled: list.ofPaths }], list);
    else if (isTurned && list.kind === 'frozen')
      add([{ kind: 'unclear', paths: [], text, labelled: true }], list);
    return isTurned ? { ...list, kind: 'prose' } : list;
  }

  function readFirst(text: string, later: string, list: List | null, isListed: boolean): List | null {
    // Below an entry, only a line that is all paths is one more entry.
    const isEntry = !list?.isDone || leadingPaths(text, plan, 'list')?.rest.search(/^(?:\.?$|:| —)/) === 0;
    const found = readEntry({ text, later, label: isEntry ? list : null, isListed }, plan);
    const isDescription = list?.isDone && !isEntry;
    add(isDescription ? found.filter(({ kind }) => kind !== 'mention') : found, list);
    if (!list || !hasPath(text)) return list;
    return /\b(except|but|excluding)\b.*:$/i.test(text)
      ? { ...list, kind: 'prose' }
      : { ...list, isDone: true };
  }

  function readParagraph(node: Nodes, standing: List | null, isItem: boolean, leadsOn: boolean): List | null {
    let [current, last] = [standing, standing];
    const statements = statementsIn(source(node), plan);
    for (const [index, statement] of statements.entries()) {
      const isListed =
        (isItem && index === 0) || (current !== standing && !current?.isDone) || /^\|/.test(source(node));
      last = readStatement(statement, current, {
        isItem: isListed,
        leadsOn: leadsOn && index === statements.length - 1,
      });
      // Lines are entries side by side, unless one has opened a list of its own.
      if (last?.text !== current?.text || last?.kind !== current?.kind) current = last;
    }
    return isItem || last?.text !== standing?.text || last?.kind === 'prose' ? last : standing;
  }

  function readCode(code: string, list: List | null) {
    for (const line of code.split(/\r\n?|\n/).filter((line) => !/^\s*#/.test(line))) {
      const text = plan.mark(line.trim().replace(/(?<=\S) {2,}(?=\p{L})/u, ' — ')).slice(0, LONGEST_SENTENCE);
      if (list && !list.isDone && ['frozen', 'only'].includes(list.kind) && list.ofPaths) {
        readStatement(text, list, { isItem: true, leadsOn: false });
        continue;
      }
      // Other code is an example, but for a listing of the project's files with notes beside them.
      const listed = leadingPaths(text, plan, 'sentence');
      if (listed?.paths.every(plan.exists)) add(tagsOf(listed, { text, later: '' }), null);
    }
  }

  function readHeading(title: string, around: List | null): List | null {
    const opened = title.length <= LONGEST_SENTENCE && labelOf(title);
    if (opened) {
      // "Off limits — do not touch" has one label, and "Off limits: `a.py`" has an entry too.
      const text =
        hasPath(opened.rest) || /\b(except|but)\b/i.test(opened.rest)
          ? title
          : title.slice(0, title.length - opened.rest.length);
      const list = readStatement(text, null, { isItem: false, leadsOn: true });
      return list && { ...list, isDone: false };
    }
    if (hasPath(title))
      return readStatement(title, around?.ofPaths ? around : null, { isItem: true, leadsOn: false });
    if (!around?.ofPaths) return null;
    return turns(title, around) ? { ...around, kind: 'prose' } : around;
  }

  function walk(nodes: Nodes[], inherited: List | null, isItem: boolean) {
    let sections: { list: List | null; depth: number }[] = [];
    let introduced: List | null = null;
    for (const [index, node] of nodes.entries()) {
      const standing = sections.length > 0 ? (sections.at(-1)?.list ?? null) : inherited;
      const list: List | null = introduced ?? standing;
      const next = nodes[index + 1]?.type;
      if (node.type === 'paragraph') {
        const after: List | null = readParagraph(
          node,
          list,
          isItem && index === 0,
          next === 'list' || next === 'code',
        );
        // A label reaches as far as the next block, and an item's own paragraph as far as the item.
        const isOwn: boolean = after !== list && (isItem || !after?.isDone);
        if (isItem && index === 0) inherited = after;
        introduced = isOwn || (list !== standing && source(node).endsWith(':')) ? after : null;
        continue;
      }
      introduced = null;
      if (node.type === 'heading') {
        const title = plan.mark(source(node).replace(/\s[=#-]+$/, '')).replace(/^\d[\d.]*\)? /, '');
        sections = sections.filter(({ depth }) => depth < node.depth);
        if (asideDepth !== null && node.depth <= asideDepth) asideDepth = null;
        if (node.depth > 1 && ASIDE.test(title)) asideDepth ??= node.depth;
        sections.push({ list: readHeading(title, sections.at(-1)?.list ?? null), depth: node.depth });
      } else if (node.type === 'code') readCode(node.value, list);
      else if (node.type === 'list') for (const item of node.children) walk(item.children, list, true);
      else if (node.type === 'blockquote') walk(node.children, list, false);
    }
  }

  walk(fromMarkdown(markdown).children, null, false);
  // A label that promised paths, and under which nothing could be read.
  const empty = lists.filter(
    ({ ofPaths, start, text }, index) =>
      ofPaths &&
      !/\b(none|nothing)\.?$/i.test(text) &&
      lists[index + 1]?.start !== start &&
      findings
        .slice(start, lists[index + 1]?.start)
        .every(({ kind }) => kind === 'mention' || kind === 'work'),
  );
  return [
    ...findings,
    ...empty.map(({ text }): Finding => ({ kind: 'unclear', paths: [], text, labelled: true })),
  ];
}
