import { programOf, stepsOf, type Project, type Step } from './command-steps.js';
import { isCode, isManifest, isTest, soundsLikeBenchmark, soundsLikeData } from './file-roles.js';
import { inRepository } from './scope.js';

/** What a command does with a file of the project. */
export interface Use {
  path: string;
  /**
   * `runs` a script, `builds` or otherwise processes a source, `reads` data, or `finds` a benchmark by the
   * conventions of its runner.
   */
  how: 'runs' | 'builds' | 'reads' | 'finds';
}

const LAUNCHER =
  /(^|\/)(python[\d.]*|pypy3?|node|tsx|ts-node|deno|bun|(ba|z|da)?sh|ruby|perl|php|Rscript|julia|lua(jit)?|torchrun|launch|run|source|\.|env|exec|time|timeout|nice|taskset|hyperfine)$/;
const BUILDER =
  /^(g?cc|[cg]\+\+|clang(\+\+)?|nvcc|rustc|javac|tsc|esbuild|webpack|rollup|vite|swc|terser|make|build|wc|du|stat|gzip|brotli|--check|py_compile)$/;
const COMPILED = ['c', 'cc', 'cpp', 'cu', 'go', 'rs'];

/** The files that one step names, or is known to use. */
export function usesOf(step: Step, { files }: Project): Use[] {
  const isBuild = step.words.some((word) => BUILDER.test(word));
  const named = step.words.flatMap((word, index): Use[] => {
    const path = inRepository(word.replace(/^[\w-]+=|::.*/g, ''), step.folder);
    const runs = !isBuild && isRun(step, index);
    if (files.has(path)) {
      if (isManifest(path)) return [];
      return [{ path, how: runs ? 'runs' : isBuild || isCode(path) ? 'builds' : 'reads' }];
    }
    const module = inRepository(word.replaceAll('.', '/'), step.folder);
    const sources =
      step.words[index - 1] === '-m'
        ? [`${module}.py`, `${module}/__main__.py`]
        : COMPILED.flatMap((kind) => (runs && word.includes('/') ? `${path}.${kind}` : []));
    const inputs = !isBuild && soundsLikeData(word) ? [...files].filter(isBelow(path)) : [];
    return [
      ...sources.filter((source) => files.has(source)).map((path): Use => ({ path, how: 'runs' })),
      ...inputs.map((path): Use => ({ path, how: 'reads' })),
    ];
  });
  const isFound = benchmarksOf(step);
  const found = isFound ? [...files].filter(isBelow(step.folder)).filter(isFound) : [];
  return [...named, ...found.map((path): Use => ({ path, how: 'finds' }))];
}

/** The program that a step runs by its path, though the project has no such file: one that is built. */
export function builtProgramOf(step: Step, { files }: Project): string | null {
  const word = step.words.find((word, index) => /^[\w.][\w./-]*\/[\w.-]+$/.test(word) && isRun(step, index));
  const path = word && inRepository(word, step.folder);
  return path && !files.has(path) && ![...files].some(isBelow(path)) ? path : null;
}

function isRun({ words }: Step, index: number): boolean {
  const before = words.slice(0, index).findLast((word) => !/^(-|\d|\w+=)/.test(word));
  return before === undefined || LAUNCHER.test(before);
}

const isBelow = (folder: string) => (path: string) =>
  ['', '.'].includes(folder) || path.startsWith(folder.replace(/\/?$/, '/'));

function benchmarksOf(step: Step): ((path: string) => boolean) | null {
  const text = step.words.join(' ');
  if (programOf(step) === 'go' && /\s--?bench\b/.test(text)) return (path) => path.endsWith('_test.go');
  if (/\bpytest\b.*--benchmark/.test(text))
    return (path) => path.endsWith('.py') && (isTest(path) || soundsLikeBenchmark(path));
  return /\b(cargo (bench|criterion)|vitest bench|gradlew? .*jmh)\b/.test(text)
    ? (path) => isCode(path) && soundsLikeBenchmark(path)
    : null;
}

/** All that the commands use, with the manifests of the scripts and targets that they call. */
export async function filesBehind(commands: string[], project: Project): Promise<Use[]> {
  const steps = await Promise.all(commands.map((command) => stepsOf(command, project)));
  return steps
    .flat()
    .flatMap((step): Use[] =>
      step.recipe ? [{ path: step.recipe.path, how: 'reads' }] : usesOf(step, project),
    );
}
