import type { Nodes } from 'mdast';
import { fromMarkdown } from 'mdast-util-from-markdown';
import { oneLine } from './text.js';

export interface PlanScope {
  allow: string[];
  frozen: string[];
  warnings: string[];
}

type List = 'allow' | 'frozen';

const LABEL =
  /^[^\p{L}\p{N}`]*(?:\d+[.)]\s*)?(read[\s\p{Pd}]?only|forbidden|allowed\s+paths?)(?![\p{L}\p{N}])/iu;
const AFTER_LABEL = /^[^:`\n]*:(?:[*_]{1,2}(?=\s|$))?|^[\p{L} ]*[*_]{2}\s*\p{Pd}?|^[\p{L} ]*$/u;
const EXCEPTION = /\b(except|excluding|but|unless|besides|other than|apart from)\b/i;

/**
 * The paths that a plan lists as read-only, forbidden or allowed. `exists` tells a bare word that
 * names a folder from one that is only a word.
 */
export function scopeInPlan(plan: string, exists: (path: string) => boolean): PlanScope {
  const scope: PlanScope = { allow: [], frozen: [], warnings: [] };
  const source = (node: Nodes) => plan.slice(node.position?.start.offset, node.position?.end.offset);

  function take(text: string, list: List) {
    if (text.trim() === '') return;
    const paths = EXCEPTION.test(text.replace(/`[^`]*`|\S*[./]\w\S*/g, '')) ? null : plainPaths(text, exists);
    if (paths) scope[list].push(...paths);
    else
      scope.warnings.push(
        `The plan's "${oneLine(text, 80)}" is prose, not a list of paths, so only the reviewer holds the agent to it.`,
      );
  }

  /** Takes what a label is followed by, and says which list it opens. */
  function labelled(text: string): List | null {
    const label = LABEL.exec(text);
    const after = label && text.slice(label[0].length);
    const lead = after === null ? null : AFTER_LABEL.exec(after);
    if (!label || !lead) return null;
    const list = /^allowed/i.test(label[1] ?? '') ? 'allow' : 'frozen';
    take(lead.input.slice(lead[0].length), list);
    return list;
  }

  function walk(nodes: Nodes[], inherited: List | null) {
    let section: { list: List; depth: number } | null = null;
    let introduced: List | null = null;
    for (const node of nodes) {
      const list = introduced ?? section?.list ?? inherited;
      introduced = null;
      if (node.type === 'heading') {
        const title = source(node).replace(/\s+[=#-]+\s*$/, '');
        const opened = labelled(title) ?? labelled(`${title.replace(/`.*/, '')}:`);
        if (opened) section = { list: opened, depth: node.depth };
        else if (section && node.depth <= section.depth) section = null;
      } else if (node.type === 'paragraph') {
        for (const line of linesOf(source(node))) {
          const opened = labelled(line);
          const open: List | null = introduced ?? list;
          if (opened) introduced = opened;
          else if (open) take(line, open);
        }
      } else if (node.type === 'code' && list) {
        for (const line of linesOf(node.value)) take(line.replace(/^#.*/, ''), list);
      } else if (node.type === 'list') {
        for (const item of node.children) walk(item.children, list);
      }
    }
  }

  walk(fromMarkdown(plan).children, null);
  return scope;
}

/** A line that ends in a comma or a word runs on; one that holds a label or only paths stands alone. */
function linesOf(text: string): string[] {
  const lines = text.split(/\r\n?|\n/).map((line) => line.trim());
  const runsOn = (line: string) => EXCEPTION.test(line) && !LABEL.test(line);
  return lines.some(runsOn) ? [lines.join(' ')] : lines;
}

/** The paths in "`a.py`, data/ and b.py (a remark)", or null if there is more to it than that. */
function plainPaths(text: string, exists: (path: string) => boolean): string[] | null {
  const paths: string[] = [];
  const tokens =
    text
      .replace(/\*\*(`[^`]+`)\*\*/g, '$1')
      .match(/`[^`]+`|\([^)]*\)(?=[\s,;.]|$)|(?:\{[^}\s]*\}|[^\s,;`])+/g) ?? [];
  for (const token of tokens) {
    if (/^(\p{Pd}+|[:#])$/u.test(token) && paths.length > 0) break;
    if (/^(and|or|&|[.•]|\(.*\))$/.test(token)) continue;
    const bare = token.replace(/(?<=.)[.:]$/, '');
    if (token.startsWith('`')) paths.push(token.slice(1, -1).trim());
    else if (/[/\\*]|\.\w/.test(bare) || exists(bare)) paths.push(bare);
    else return null;
    if (token.endsWith(':')) break;
  }
  return paths.length > 0 ? paths : null;
}
