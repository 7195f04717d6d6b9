import { matcher } from './scope.js';

// Guesses, from a file's name, at what it is for. They shape suggestions and warnings, and never what a
// run enforces.

export const TEST_FOLDERS = ['test', 'tests', '__tests__', 'spec', 'testdata'];

export const TEST_FILES = [
  ...['**/*.test.*', '**/*.spec.*', '**/*_test.go', '**/test_*.py', '**/*_test.py', '**/conftest.py'],
  ...['**/test_*.{c,cc,cpp}', '**/*_test.{c,cc,cpp}', 'test.*', 'tests.*'],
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
  /(^|[/_.:-])(eval|bench|scor(e|er|ing)\b|metric|measure|grade|judge|check\b|validate|verify)/i.test(path);

export const soundsLikeBenchmark = (path: string): boolean => /(^|[/_.-])(bench|jmh\b)/i.test(path);

export const soundsLikeBuild = (path: string): boolean =>
  /(^|[/_.-])(build|bundle|compile|configure|make|generate|gen|setup|install)\b[^/]*$/i.test(path);

/** The program that is being improved, or its way in. */
export const soundsLikeProduct = (path: string): boolean =>
  /(^|\/)(src|lib|bin|cmd)\/|(^|\/)(train|main|index|cli|app|server|solve|solver|solution|model)[^/]*$/i.test(
    path,
  );

export const soundsLikeData = (path: string): boolean =>
  /(^|\/)(data(sets?)?|inputs?|fixtures|corpus|cases|workloads?|samples)(\/|$)/i.test(path);
