import fc from 'fast-check';
import { expect, test } from 'vitest';
import { checkRunId, isRunId, newRunId, safeRunId } from '../../../src/core/run/id.js';
import { SEEDED } from '../ledgers.js';

test.each(['night-1', 'v1.2_b', '7'])('%j is an id', (id) => {
  expect(checkRunId(id)).toBe(id);
});

test.each(['', '..', 'a/b', 'a..b', '-a', '.a', 'a.', 'a.lock', 'a b', 'a\n', 'é', 'a'.repeat(101)])(
  '%j is not safe as a folder and a branch',
  (id) => {
    expect(() => checkRunId(id)).toThrow(/not safe/);
  },
);

test("a Schedule's ids stay apart, however long its name", () => {
  expect(safeRunId('nightly-2025-01-01T02:00:00Z')).toBe('nightly-2025-01-01T02-00-00Z');
  const [first, second] = ['01', '02'].map((day) => safeRunId(`${'n'.repeat(200)}-2025-01-${day}T02:00:00Z`));
  expect(first).not.toBe(second);
});

test('a new id names the folder and the time', () => {
  expect(newRunId('Café app', new Date('2025-03-04T05:06:07Z'), 'ab')).toBe('Cafe-app-20250304-050607-ab');
});

test('any text can be made an id', () => {
  const text = fc.oneof(
    fc.string({ unit: 'binary' }),
    fc.string({ unit: fc.constantFrom(...'a._-/', '.lock') }),
  );
  fc.assert(
    fc.property(text, (name) => isRunId(safeRunId(name)) && isRunId(newRunId(name, new Date(0), 'ab'))),
    SEEDED,
  );
});
