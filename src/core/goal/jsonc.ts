import { parse, printParseErrorCode, visit, type ParseError } from 'jsonc-parser';
import { InputError } from '../errors.js';

const OPTIONS = { allowTrailingComma: true };

/** JSON with comments and trailing commas. Any other flaw is an error that names its line. */
export function parseJsonc(text: string, file: string): unknown {
  const { value, errors } = salvageJson(text);
  const [error] = errors;
  if (error) {
    const line = text.slice(0, error.offset).split(/\r\n?|\n/).length;
    const mend = /[“”]/.test(text) ? ' Use straight quotes (").' : '';
    throw new InputError(
      `${file}, line ${line}: not valid JSON (${printParseErrorCode(error.error)}).${mend}`,
    );
  }
  if (value === undefined) throw new InputError(`${file} is nested too deeply.`);
  refuseRepeatedKeys(text, file);
  return value;
}

/** What can be made of the value that `text` starts with, and the flaws that were passed over. It never throws. */
export function salvageJson(text: string): { value: unknown; errors: ParseError[] } {
  const errors: ParseError[] = [];
  try {
    return { value: parse(text, errors, OPTIONS), errors };
  } catch {
    // The parser recurses, and enough brackets overflow the stack.
    return { value: undefined, errors };
  }
}

function refuseRepeatedKeys(text: string, file: string): void {
  const seen = new Set<string>();
  visit(
    text,
    {
      onObjectProperty(key, _offset, _length, line, _column, path) {
        const place = JSON.stringify([path(), key]);
        if (seen.has(place))
          throw new InputError(`${file}, line ${line + 1}: ${key} is given twice. Keep one.`);
        seen.add(place);
      },
    },
    OPTIONS,
  );
}
