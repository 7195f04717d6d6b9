import { existsSync } from 'node:fs';
import { join, relative } from 'node:path';
import { readIfThere } from '../../system/files.js';
import { shellWord } from '../../core/text.js';
import { dependenciesOf } from './checkout.js';
import type { Survey } from './survey.js';

const LOCK_FILES = { pnpm: 'pnpm-lock.yaml', yarn: 'yarn.lock', bun: 'bun.lock' };

/** The command that runs the repository's tests, if it seems to have one. */
export function testCommand(survey: Survey): string | null {
  const { workspace, repository, files } = survey;
  const has = (name: string) => existsSync(join(workspace, name));
  const script = survey.scripts.get('test');
  if (script && !script.includes('no test specified')) {
    const isLocked = ([, lock]: [string, string]) => has(lock) || existsSync(join(repository.root, lock));
    const [manager = 'npm'] = Object.entries(LOCK_FILES).find(isLocked) ?? [];
    // `bun test` is bun's own runner, and not the script.
    return manager === 'bun' ? 'bun run test' : `${manager} test`;
  }
  if (has('Cargo.toml')) return 'cargo test';
  if (has('go.mod')) return 'go test ./...';
  const pythonTest = files.find((path) => /(^|\/)(test_[^/]*|[^/]*_test)\.py$/.test(path));
  if (pythonTest) return `${python(survey)} -m ${pythonRunner(survey, pythonTest)}`;
  if (has('gradlew')) return './gradlew test';
  if (has('pom.xml')) return 'mvn test';
  const target = ['test', 'check'].find((name) => survey.targets.includes(name));
  return target ? `make ${target}` : null;
}

/** By a relative path, which leads to the checkout's own copy of the environment. */
export function python(survey: Survey): string {
  const { root, prefix } = survey.repository;
  const program = dependenciesOf(survey)
    .map((folder) => join(root, folder, 'bin/python'))
    .findLast((path) => existsSync(path));
  return program ? shellWord(relative(join(root, prefix), program)) : 'python3';
}

/** pytest also runs unittest's tests, but only if it is installed. */
function pythonRunner(survey: Survey, test: string): string {
  const isUnittest = /^(import|from) unittest\s/m.test(readIfThere(join(survey.repository.root, test)) ?? '');
  const program = python(survey);
  return isUnittest && program !== 'python3' && !existsSync(join(survey.workspace, program, '../pytest'))
    ? 'unittest'
    : 'pytest';
}
