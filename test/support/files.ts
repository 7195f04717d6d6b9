import { mkdirSync, mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { inject } from 'vitest';

/** Those that the present test file has made. */
export const scratchFolders = [];

export function scratchFolder(name = 'scratch') {
  const folder = mkdtempSync(join(inject('shared').scratch, `${name}-`));
  scratchFolders.push(folder);
  return folder;
}

/** Writes `{path: text}`. An object is written as JSON. */
export function writeFiles(folder, files) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    const isText = typeof content === 'string' || Buffer.isBuffer(content);
    writeFileSync(join(folder, path), isText ? content : JSON.stringify(content, null, 2));
  }
}

export const read = (...path) => readFileSync(join(...path), 'utf8');

export const readJson = (...path) => JSON.parse(read(...path));

export const readJsonLines = (...path) =>
  read(...path)
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line));
