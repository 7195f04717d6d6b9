import type { Command } from 'commander';
import { number } from './values.js';

export const withInitFlags = (command: Command) =>
  command
    .option('--intent <text>', 'what the agent should do, for plan.md')
    .option('--metric <name>', "the metric's name in the command's output (default: score)")
    .option('--direction <min|max>', 'whether lower or higher is better')
    .option('--metric-cmd <command>', 'prints the metric')
    .option('--target <n>', 'end the run at this value', number)
    .option('--gate <command...>', "commands that must go on passing (default: the repository's tests)")
    .option('--no-gate', 'have no gates')
    .option('--allow <path...>', 'what the agent may change')
    .option('--frozen <path...>', 'what it may not (default: tests and the evaluator)')
    .option(
      '--copy <path...>',
      'ignored paths to copy into each checkout (default: dependencies, small data)',
    )
    .option('--link <path...>', 'ignored paths to link there, read-only (default: large data)')
    .option('-y, --yes', 'take the suggestions without asking');
