import { condition } from '@temporalio/workflow';
import type { Measurement } from '../core/judge/evidence.js';

/** Where there is no noise to sample, one reading of a commit on a machine serves every iteration that needs it. */
export class SharedReadings {
  private readonly taken = new Map<string, Measurement>();
  private readonly underWay = new Set<string>();

  /** A reading that fails, or whose iteration is cancelled, is taken again by the next to ask. */
  async of(commit: string, machine: string | null, take: () => Promise<Measurement>): Promise<Measurement> {
    const key = `${commit} ${machine ?? ''}`;
    while (this.underWay.has(key)) await condition(() => !this.underWay.has(key));
    this.underWay.add(key);
    try {
      const reading = this.taken.get(key) ?? (await take());
      if (reading.a !== null) this.taken.set(key, reading);
      return reading;
    } finally {
      this.underWay.delete(key);
    }
  }
}
