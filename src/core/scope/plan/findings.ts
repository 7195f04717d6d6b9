import type { Heading, Nodes } from 'mdast';
import { fromMarkdown } from 'mdast-util-from-markdown';
import { labelOf, turns } from './labels.js';
import { statementsIn, withoutTags } from './lines.js';
import type { Finding } from './sentences.js';
import { LONGEST_SENTENCE, StatementReader, type List, type Place } from './statements.js';
import { hasPath, type PlanText } from './text.js';

const ASIDE =
  /^(?:(?:phase|step|stage|task|round|experiment|idea|option) (?:\d+|[a-z])\b|(?:\w+ )?(?:ideas|examples?|history|dead ends)\b|what.* tried)/i;

/** All that a plan says about paths, in its order. */
export function findingsIn(written: string, plan: PlanText): Finding[] {
  const markdown = withoutTags(written);
  const walk = new Walk(markdown, plan);
  walk.blocks(fromMarkdown(markdown).children, null, false);
  return walk.reader.findings();
}

/** Goes through the blocks of Markdown, and knows under which label each stands. */
class Walk {
  readonly reader: StatementReader;

  constructor(
    private readonly markdown: string,
    private readonly plan: PlanText,
  ) {
    this.reader = new StatementReader(plan);
  }

  /** A heading's label reaches to the end of its section, an item's to its own end, and any other to the next block. */
  blocks(nodes: Nodes[], inherited: List | null, isItem: boolean): void {
    let sections: { list: List | null; depth: number; isAside: boolean }[] = [];
    let introduced: List | null = null;
    for (const [index, node] of nodes.entries()) {
      const standing = sections.length > 0 ? (sections.at(-1)?.list ?? null) : inherited;
      const list: List | null = introduced ?? standing;
      introduced = null;
      if (node.type === 'paragraph') {
        const text = this.sourceOf(node);
        const place = {
          isEntry: isItem && index === 0,
          leadsOn: /^(list|code)$/.test(nodes[index + 1]?.type ?? ''),
        };
        const after: List | null = this.paragraph(text, list, place);
        if (place.isEntry) inherited = after;
        if (after === list ? text.endsWith(':') : isItem || !after?.isDone) introduced = after;
      } else if (node.type === 'heading') {
        const title = this.titleOf(node);
        sections = sections.filter(({ depth }) => depth < node.depth);
        const around = sections.at(-1);
        const isAside = (around?.isAside ?? false) || (node.depth > 1 && ASIDE.test(title));
        this.reader.isAside = isAside;
        sections.push({ list: this.heading(title, around?.list ?? null), depth: node.depth, isAside });
      } else if (node.type === 'code') this.code(node.value, list);
      else if (node.type === 'list') for (const item of node.children) this.blocks(item.children, list, true);
      else if (node.type === 'blockquote') this.blocks(node.children, list, false);
    }
  }

  private paragraph(text: string, standing: List | null, { isEntry, leadsOn }: Place): List | null {
    const statements = statementsIn(text, this.plan);
    let [current, last] = [standing, standing];
    for (const [index, statement] of statements.entries()) {
      last = this.reader.read(statement, current, {
        isEntry:
          (isEntry && index === 0) || (current !== standing && !current?.isDone) || text.startsWith('|'),
        leadsOn: leadsOn && index === statements.length - 1,
      });
      // Lines are entries side by side, unless one has opened a list of its own.
      if (!isSame(last, current)) current = last;
    }
    return isEntry || !isSame(last, standing) ? last : standing;
  }

  private code(code: string, list: List | null) {
    const isListing = list?.ofPaths && !list.isDone && (list.kind === 'frozen' || list.kind === 'only');
    for (const line of code.split(/\r\n?|\n/).filter((line) => !/^\s*#/.test(line))) {
      const text = this.plan
        .mark(line.trim().replace(/(?<=\S) {2,}(?=\p{L})/u, ' — '))
        .slice(0, LONGEST_SENTENCE);
      if (isListing) this.reader.read(text, list, { isEntry: true });
      // Other code is an example, unless it shows the project's own files with notes beside them.
      else if (this.plan.pathsIn(text).slice(0, 1).some(this.plan.exists)) this.reader.readTags(text);
    }
  }

  private heading(title: string, around: List | null): List | null {
    const inherited = around?.ofPaths ? around : null;
    const opened = title.length <= LONGEST_SENTENCE && labelOf(title);
    if (!opened) {
      if (hasPath(title)) return this.reader.read(title, inherited, { isEntry: true });
      return inherited && turns(title, inherited) ? { ...inherited, kind: 'prose' } : inherited;
    }
    // "Off limits — do not touch" is all label, and "Off limits: `a.py`" has an entry too.
    const isAllLabel = !hasPath(opened.rest) && !/\b(except|but)\b/i.test(opened.rest);
    const text = isAllLabel ? title.slice(0, title.length - opened.rest.length) : title;
    const list = this.reader.read(text, null, { isEntry: false, leadsOn: true });
    return list && { ...list, isDone: false };
  }

  private titleOf(heading: Heading): string {
    return this.plan.mark(this.sourceOf(heading).replace(/\s[=#-]+$/, '')).replace(/^\d[\d.]*\)? /, '');
  }

  private sourceOf({ position }: Nodes): string {
    return this.markdown.slice(position?.start.offset, position?.end.offset);
  }
}

const isSame = (one: List | null, other: List | null) =>
  one?.text === other?.text && one?.kind === other?.kind;
