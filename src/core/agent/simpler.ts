import type { ChangedFile } from '../change/changed-file.js';
import { countTokens, extensionOf, isSource } from '../change/source.js';
import { isProse, isTest } from '../scope/file-roles.js';

/** Whether a change removes code on balance. Comments, layout, names, documents and tests count for nothing. */
export const isSimpler = (files: ChangedFile[]): boolean =>
  files.reduce((total, file) => total + growthOf(file), 0) < 0;

function growthOf({ path, before, after }: ChangedFile): number {
  if (isTest(path) || isProse(path) || /(^|\/)docs?\//.test(path)) return 0;
  const growth = sizeOf(after) - sizeOf(before);
  // Deleting data removes no code, and neither does moving code into a data file.
  return isSource(extensionOf(path), before || after) ? growth : Math.max(0, growth);
}

/** Rust keeps a file's tests in a module at its end. */
const sizeOf = (code: string) => countTokens(code.split(/^#\[cfg\(test\)\]\s*mod \w+ \{/m)[0] ?? '');
