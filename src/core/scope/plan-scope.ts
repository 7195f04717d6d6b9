import type { Nodes } from 'mdast';
import { fromMarkdown } from 'mdast-util-from-markdown';
import { hasException, plainPaths, wordsOf } from './path-list.js';
import { oneLine } from '../text.js';

export interface PlanScope {
  allow: string[];
  frozen: string[];
  warnings: string[];
}

/** What the paths at a place in the plan are. `prose` ones are not enforced, as words have turned their meaning. */
type List = 'allow' | 'frozen' | 'prose';

const LABEL =
  /^[^\p{L}\p{N}`]*(?:\d[\d.]*[^\p{L}\p{N}`]+)?(read[\s\p{Pd}]?only|forbidden|allowed\s+paths?)(?![\p{L}\p{N}])/iu;
/** The rest of a label: up to a colon, the end of its bold type or the end of the line; else a few usual words. */
const REST_OF_LABEL =
  /^[^:`]*:(?:[*_]{1,2}(?=\s|$))?|^[\p{L} ]*[*_]{2}\s*\p{Pd}?|^[\p{L} ]*(?:\([^`)]*\))?$|^(?:\s+(?:files?|paths?|folders?|directories|are|is)\b)*\s*(?:[\p{Pd}=]\s|(?=`))/iu;
/** Words that introduce the opposite of a list, as "Editable:" does under "Read-only". */
const OPPOSITE = {
  frozen:
    /\b(?<!(?:not|non|never)[ -])(editable|writable|mutable|allowed|(may|can|free to) (only )?(edit|change|modify|touch))\b/i,
  allow: /\b(not|never|don['’]t|off.limits|frozen)\b/i,
};

/**
 * The paths that a plan lists as read-only, forbidden or allowed. `exists` tells a bare word that
 * names a folder from one that is only a word.
 */
export function scopeInPlan(plan: string, exists: (path: string) => boolean): PlanScope {
  const scope: PlanScope = { allow: [], frozen: [], warnings: [] };
  const source = (node: Nodes) => plan.slice(node.position?.start.offset, node.position?.end.offset);

  function warn(text: string) {
    scope.warnings.push(
      `The plan's "${oneLine(text, 80)}" is prose, not a list of paths, so only the reviewer holds the agent to it.`,
    );
  }

  /** Takes the paths in `text`, and says what a list that comes next would be. */
  function take(text: string, list: List): List {
    if (text.trim() === '' || list === 'prose') return list;
    const paths = plainPaths(text, exists);
    if (paths) scope[list] = scope[list].concat(paths);
    else warn(text);
    return !paths && turns(text, list) ? 'prose' : list;
  }

  /** The same for a text that starts with a label. Null if it doesn't. */
  function labelled(text: string): List | null {
    const [label, word = ''] = LABEL.exec(text) ?? [];
    if (label === undefined) return null;
    const list = /^allowed/i.test(word) ? 'allow' : 'frozen';
    const after = text.slice(label.length);
    const rest = REST_OF_LABEL.exec(after)?.[0];
    if (rest !== undefined && !hasException(rest)) return take(after.slice(rest.length), list);
    if (rest === undefined && !/[`/]|\w\.\w/.test(after)) return null;
    warn(text);
    return hasException(text) ? 'prose' : list;
  }

  /** Says what the next block is, if this one has a say in that. */
  function readParagraph(text: string, standing: List | null): List | null {
    let [list, hasLabel] = [standing, false];
    for (const line of statementsIn(text)) {
      const opened = labelled(line);
      hasLabel ||= opened !== null;
      list = opened ?? (list && take(line, list));
    }
    return hasLabel || list !== standing ? list : null;
  }

  function walk(nodes: Nodes[], inherited: List | null) {
    let sections: { list: List; depth: number }[] = [];
    let introduced: List | null = null;
    for (const node of nodes) {
      const list: List | null = introduced ?? sections.at(-1)?.list ?? inherited;
      introduced = null;
      if (node.type === 'heading') {
        sections = sections.filter(({ depth }) => depth < node.depth);
        const title = source(node)
          .replace(/\s[=#-]+$/, '')
          .trim();
        const opened = labelled(/[:`]/.test(title) ? title : `${title}:`);
        const around = sections.at(-1)?.list;
        if (opened) sections.push({ list: opened, depth: node.depth });
        else if (around && turns(title, around)) sections.push({ list: 'prose', depth: node.depth });
      } else if (node.type === 'paragraph') {
        introduced = readParagraph(source(node), list);
      } else if (node.type === 'code' && list) {
        for (const line of statementsIn(node.value)) take(line.replace(/^#.*/, ''), list);
      } else if (node.type === 'list') {
        for (const item of node.children) walk(item.children, list);
      } else if (node.type === 'blockquote') {
        walk(node.children, list);
      }
    }
  }

  walk(fromMarkdown(plan).children, null);
  return scope;
}

/** Whether prose turns the meaning of what is listed after it. Prose that names its own paths is complete. */
function turns(text: string, list: List): boolean {
  if (list === 'prose') return true;
  const last = text.split(/[.!]\s/).at(-1) ?? '';
  const leadsOn = /:[*_\s]*$/.test(last) || !/[`/]|\w\.\w|\.$/.test(last);
  return leadsOn && (hasException(last) || OPPOSITE[list].test(wordsOf(last)));
}

/** Each line stands alone, unless an exception may run on from it or back to the line before. */
function statementsIn(text: string): string[] {
  const groups: string[][] = [];
  for (const line of text.split(/\r\n?|\n/).map((line) => line.replace(/^[\s>]+/, '').trim())) {
    if (groups.length === 0 || LABEL.test(line)) groups.push([]);
    groups.at(-1)?.push(line);
  }
  return groups.flatMap((lines) => (lines.some(hasException) ? lines.join(' ') : lines));
}
