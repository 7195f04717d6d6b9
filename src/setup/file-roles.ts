import { join } from 'node:path';
import { parse } from 'jsonc-parser';
import { z } from 'zod';
import type { Repository } from '../git/repository.js';
import { readIfThere } from '../system/files.js';
import { matcher, namedIn } from '../core/scope/scope.js';

// Guesses at what a file is for. They shape suggestions and warnings, and never what a run enforces.

/** Those of `files` that the commands name, also by way of a package script, a make target or `python -m`. */
export function filesBehind(commands: string[], repository: Repository, files: string[]): string[] {
  const folder = join(repository.root, repository.prefix);
  const texts = new Set(commands);
  // A set visits what is added to it meanwhile, and each text once.
  for (const text of texts) for (const next of leadsTo(text, folder)) texts.add(next);
  return namedIn([...texts], repository.prefix, files);
}

export const TEST_FOLDERS = ['test', 'tests', '__tests__', 'spec', 'testdata'];

export const TEST_FILES = [
  ...['**/*.test.*', '**/*.spec.*', '**/*_test.go', '**/test_*.py', '**/*_test.py', '**/conftest.py'],
  ...['pytest.ini', 'vitest.config.*', 'jest.config.*'],
];

export const isTest = matcher([...TEST_FOLDERS.map((name) => `**/${name}`), ...TEST_FILES], '');

export const isCode = (path: string): boolean =>
  /\.([cm]?[jt]sx?|py|pyx|rs|go|c|cc|cpp|cu|h|hpp|java|kt|scala|rb|php|cs|swift|zig|jl|r|lua|hs|ml|exs?|pl|sh|sql)$/i.test(
    path,
  );

/** Says how a project is built or run. */
export const isManifest = (path: string): boolean =>
  /(^|\/)(\.[^/]*|package(-lock)?\.json|tsconfig[^/]*\.json|pnpm-[^/]*|[^/]*\.lock|pyproject\.toml|setup\.(py|cfg)|requirements[^/]*\.txt|Cargo\.toml|go\.(mod|sum)|(GNU)?makefile|CMakeLists\.txt)$/i.test(
    path,
  );

export const isProse = (path: string): boolean => /\.(md|rst)$|(^|\/)(LICEN[CS]E|README)[^/]*$/i.test(path);

export const soundsLikeEvaluator = (path: string): boolean =>
  /(^|[/_.-])(eval|bench|scor(e|er|ing)\b|metric|measure|grade|judge|check\b|validate|verify)/i.test(path);

const packageSchema = z.object({ scripts: z.record(z.string(), z.string()) });

export const packageScripts = (folder: string): Map<string, string> =>
  new Map(
    Object.entries(
      packageSchema.safeParse(parse(readIfThere(join(folder, 'package.json')) ?? '')).data?.scripts ?? {},
    ),
  );

/** The target's commands, or null if the Makefile has no such target. */
export function makeRecipe(folder: string, target: string): string | null {
  const rules = (readIfThere(join(folder, 'Makefile')) ?? '').split(/\n(?!\t)/);
  const rule = rules.find((text) => /^([^:=#\n]+):(?!=)/.exec(text)?.[1]?.split(/\s+/).includes(target));
  return rule?.replace(/^.*/, '').replace(/\t[@-]+/g, '') ?? null;
}

function leadsTo(command: string, folder: string): string[] {
  const after = (program: string) =>
    [...command.matchAll(new RegExp(String.raw`\b${program}\s+(?:-\S+\s+)*([\w:.-]+)`, 'g'))].map(
      ([, word = '']) => word,
    );
  return [
    ...after(String.raw`(?:npm|pnpm|yarn|bun)(?:\s+-\S+)*(?:\s+run)?`).flatMap((name) => {
      const script = packageScripts(folder).get(name);
      return script === undefined ? [] : ['package.json', script];
    }),
    // `./bench` is built from a source of that name.
    ...[...command.matchAll(/(?:^|\s)\.\/([\w/-]+)(?=\s|$)/g)].flatMap(([, program = '']) =>
      ['c', 'cc', 'cpp', 'cu'].map((kind) => `${program}.${kind}`),
    ),
    ...after('make').flatMap((target) => ['Makefile', makeRecipe(folder, target) ?? '']),
    ...after(String.raw`python[\d.]*(?:\s+-\w)*\s+-m`)
      .map((module) => module.replaceAll('.', '/'))
      .flatMap((path) => [`${path}.py`, `${path}/__main__.py`]),
  ];
}
