import { join } from 'node:path';
import { NO_USAGE, totalUsage, usageBeyond, type Usage } from '../core/run/usage.js';
import type { AgentPhase } from '../agents/engines/engine.js';
import { appendLine, mendTornLine, readLines } from './json-lines.js';

interface Entry extends Usage {
  iter: number;
  phase: AgentPhase;
}

/**
 * `spend.jsonl` gets usage the moment an engine reports it, so a call that is killed still counts.
 * Each ledger record then takes what is not yet in the ledger, and so the two add up to the same.
 */
export class Spend {
  private readonly path: string;
  /** What the next record is due, and what belongs to iterations still under way. */
  private due: Usage = NO_USAGE;
  private open: Entry[];

  constructor(
    dir: string,
    private billed: Usage,
  ) {
    this.path = join(dir, 'spend.jsonl');
    mendTornLine(this.path);
    this.open = readLines<Entry>(this.path).map(({ value }) => value);
  }

  get total(): Usage {
    return totalUsage([this.billed, usageBeyond(totalUsage([this.due, ...this.open]), this.billed)]);
  }

  add(entry: Entry): void {
    this.open.push(entry);
    appendLine(this.path, entry);
  }

  /** Hands `record` what was spent up to and in `iteration` and is in no record yet. */
  bill(iteration: number, record: (usage: Usage) => void): void {
    this.due = totalUsage([this.due, ...this.open.filter(({ iter }) => iter <= iteration)]);
    this.open = this.open.filter(({ iter }) => iter > iteration);
    const usage = usageBeyond(this.due, this.billed);
    record(usage);
    this.billed = totalUsage([this.billed, usage]);
  }
}
