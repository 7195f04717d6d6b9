import posix from 'node:path/posix';
import { parse as parseJson } from 'jsonc-parser';
import { parse as parseShell } from 'shell-quote';
import { z } from 'zod';
import { inRepository } from './scope.js';

/** A commit, or a working tree. Paths are relative to the repository. */
export interface Project {
  prefix: string;
  files: ReadonlySet<string>;
  read: (path: string) => Promise<string | null>;
}

/** One simple command. */
export interface Step {
  /** Without the file that its output is redirected to. */
  words: string[];
  /** Where it runs, relative to the repository. */
  folder: string;
  /** The package script or make target that it calls. */
  recipe?: { path: string; name: string; text: string };
}

const MOST_RECIPES = 50;

/**
 * The simple commands of a shell command in the order that they print, each followed by those of the
 * package script or make target that it calls. It is a good guess, and runs nothing.
 */
export async function stepsOf(command: string, project: Project, start = project.prefix): Promise<Step[]> {
  const followed = new Set<string>();

  async function expand(text: string, folder: string): Promise<Step[]> {
    const steps: Step[] = [];
    for (const words of simpleCommands(text)) {
      if (words[0] === 'cd') {
        folder = inRepository(words[1] ?? '', folder);
        continue;
      }
      const isRunner = /^(sh|bash|zsh|hyperfine)$/.test(programOf({ words }));
      const inner = words.filter(
        (word) => word.length < text.length && (word.includes('$(') || (isRunner && /\s/.test(word))),
      );
      for (const word of inner) steps.push(...(await expand(word, folder)));
      if (inner.length > 0 && words[1] === '-c') continue;
      const recipes = await recipesOf(words, folder, project);
      if (recipes.length === 0) steps.push({ words, folder });
      for (const recipe of recipes) {
        const key = `${recipe.path}\0${recipe.name}`;
        if (followed.has(key) || followed.size > MOST_RECIPES) continue;
        followed.add(key);
        steps.push({ words, folder, recipe }, ...(await expand(recipe.text, folder)));
      }
    }
    return steps;
  }

  return expand(command, start);
}

export const programOf = ({ words }: Pick<Step, 'words'>): string =>
  posix.basename(words.find((word) => !/^\w+=/.test(word)) ?? '');

function simpleCommands(text: string): string[][] {
  const commands: string[][] = [];
  for (const line of text.replaceAll('\\\n', ' ').split('\n')) {
    commands.push([]);
    let isOutput = false;
    for (const token of tokensOf(line)) {
      const operator = typeof token === 'object' && 'op' in token ? token.op : '';
      const word = typeof token === 'string' ? token : 'pattern' in token ? token.pattern : null;
      if (word !== null && !isOutput) commands.at(-1)?.push(word);
      else if (/^[|&;()]/.test(operator)) commands.push([]);
      isOutput = operator.startsWith('>');
    }
  }
  return commands.filter((words) => words.length > 0);
}

function tokensOf(line: string) {
  try {
    return parseShell(line, (name) => `$${name}`);
  } catch {
    // The library refuses some substitutions that a shell takes.
    return line.split(/\s+/);
  }
}

async function recipesOf(words: string[], folder: string, { read }: Project) {
  const program = programOf({ words });
  const names = words.filter((word) => !/^-|=|^\d+$/.test(word)).slice(1);
  if (/^(npm|pnpm|yarn|bun)$/.test(program)) {
    const path = inRepository('package.json', folder);
    const [name = ''] = names.filter((word) => !/^run(-script)?$/.test(word));
    const text = packageScripts(await read(path)).get(name);
    return text === undefined ? [] : [{ path, name, text }];
  }
  if (program !== 'make') return [];
  const path = inRepository('Makefile', folder);
  const rules = makeRules(await read(path));
  return (names.length > 0 ? names : [...rules.keys()].slice(0, 1)).flatMap((name) => {
    const rule = rules.get(name);
    // What a target needs is made first, which a nested `make` stands for.
    const needs = rule?.needs.length ? `make ${rule.needs.join(' ')}\n` : '';
    return rule ? { path, name, text: needs + rule.commands } : [];
  });
}

const packageSchema = z.object({ scripts: z.record(z.string(), z.string()) });

export const packageScripts = (packageJson: string | null): Map<string, string> =>
  new Map(Object.entries(packageSchema.safeParse(parseJson(packageJson ?? '')).data?.scripts ?? {}));

/** The explicit rules of a Makefile by target, the default one first. */
export function makeRules(makefile: string | null): Map<string, { needs: string[]; commands: string }> {
  const wordsIn = (text: string) => text.split(/\s+/).filter((word) => /^\w[\w./-]*$/.test(word));
  return new Map(
    (makefile ?? '').split(/\r?\n(?!\t)/).flatMap((rule) => {
      const [line = '', targets = '', needs = ''] = /^([^:=#\n]+):(?!=)(.*)/.exec(rule) ?? [];
      return wordsIn(targets).map((target) => {
        const commands = rule
          .slice(line.length)
          .replace(/\t[@-]+/g, '')
          .replace(/\$[@^<]/g, (variable) => (variable === '$@' ? target : needs))
          .replace(/\$[({](CC|CXX)[)}]/g, 'cc')
          .replace(/\$[({]\w+[)}]/g, '');
        return [target, { needs: wordsIn(needs), commands }] as const;
      });
    }),
  );
}
