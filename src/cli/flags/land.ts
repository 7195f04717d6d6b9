import type { Command } from 'commander';
import { count, number } from './values.js';

/** `--drop 3 5`, `--drop 3,5` and `--drop 3 --drop 5` are the same. */
const iterations = (text: string, earlier: number[] = []) => [
  ...earlier,
  ...text.replace(/,\s*$/, '').split(',').map(count),
];

export const withLandFlags = (command: Command): Command =>
  command
    .option('--onto <ref>', 'where to land (default: the branch that the run started from)')
    .option('--drop <iter...>', 'leave these iterations out, with what depends on them', iterations)
    .option('--keep-all', 'take out no commit for being of no use')
    .option('--split', 'one branch for each group of commits that stands alone')
    .option('--pr', 'push, and open draft pull requests with gh')
    .option(
      '--max-minutes <n>',
      'about how long to measure (default: a tenth of the run, at least 5)',
      number,
    );
