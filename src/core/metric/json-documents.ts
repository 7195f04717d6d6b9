import type { Path } from './json-path.js';

const STRING = String.raw`"[^"\\\n]*(?:\\.[^"\\\n]*)*"`;
const TOKEN = String.raw`${STRING}|[{}[\]]|[\s,:\d.eE+-]+|true|false|null|NaN|Infinity`;
const NOT_FINITE = new RegExp(String.raw`(${STRING})|-?(?:NaN|Infinity)`, 'g');
/** An array that starts a line, or an object anywhere, as after a logger's prefix. */
const START = /^[ \t]*\[(?=\s*[{["\d-])|\{(?=\s*")/gm;
const MOST_LEAVES = 20_000;
const DEEPEST = 20;
const STEP_KEY = /^(?:epoch|(?:global_)?step|iter|iteration|batch|episode)$/i;

/** The JSON objects and arrays in an output, which may have other lines around them. */
export function jsonDocuments(text: string): unknown[] {
  const whole = parse(text);
  if (typeof whole === 'object' && whole !== null) return [whole];

  const documents = [];
  const starts = new RegExp(START);
  while (starts.test(text)) {
    const start = starts.lastIndex - 1;
    const { end, closed } = scan(text, start);
    const document = closed ? parse(text.slice(start, end)) : undefined;
    if (document !== undefined) documents.push(document);
    // The inner parts of a broken document are not documents.
    starts.lastIndex = end;
  }
  return documents;
}

export interface Leaf {
  document: number;
  path: Path;
  value: number;
  /** Whether it is in a record of one step of a training run. */
  inStep: boolean;
}

/** The numbers in the documents, in order. */
export function numericLeaves(documents: unknown[]): Leaf[] {
  const leaves: Leaf[] = [];
  const visit = (json: unknown, document: number, path: Path, inStep: boolean) => {
    if (typeof json === 'number') leaves.push({ document, path, value: json, inStep });
    if (typeof json !== 'object' || json === null || path.length > DEEPEST) return;
    const entries = Array.isArray(json) ? json.entries() : Object.entries(json);
    const isStep = isStepRecord(json);
    for (const [key, value] of entries)
      if (leaves.length < MOST_LEAVES) visit(value, document, [...path, key], isStep);
  };
  documents.forEach((json, index) => visit(json, index, [], false));
  return leaves;
}

export const isStepRecord = (json: unknown): boolean =>
  typeof json === 'object' &&
  json !== null &&
  !Array.isArray(json) &&
  Object.keys(json).some((key) => STEP_KEY.test(key));

/** How far JSON goes on from the bracket at `start`. */
function scan(text: string, start: number): { end: number; closed: boolean } {
  const tokens = new RegExp(TOKEN, 'y');
  let [end, depth] = [start, 0];
  for (tokens.lastIndex = start; tokens.test(text);) {
    const first = text.charAt(end);
    end = tokens.lastIndex;
    if (first === '{' || first === '[') depth++;
    if ((first === '}' || first === ']') && --depth === 0) return { end, closed: true };
  }
  return { end, closed: false };
}

/** Python and C++ write NaN and Infinity, which JSON lacks. They become null. */
function parse(text: string): unknown {
  if (!/^[{[]/.test(text)) return undefined;
  try {
    const isStrict = !/NaN|Infinity/.test(text);
    return JSON.parse(isStrict ? text : text.replace(NOT_FINITE, (_, string?: string) => string ?? 'null'));
  } catch {
    return undefined;
  }
}
