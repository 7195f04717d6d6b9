import type { IterationRecord, Noise } from '../ledger/records.js';
import { gapsOf, typicalSize } from './spread.js';

/** How readings differ with and without an agent at work: the latest gaps between them, as shares of the metric. */
export interface AgentLoad {
  alone: number[];
  overlapped: number[];
}

const MOST_GAPS = 40;
const LEAST_GAPS = 20;
/** At this many times the deviation, one reading alone tells as much as four beside an agent. */
const NOISIER = 2;

export const newAgentLoad = ({ readings }: Noise): AgentLoad => ({
  alone: sharesIn(readings),
  overlapped: [],
});

export function agentLoadAfter(load: AgentLoad, { comparisons, overlapped }: IterationRecord): AgentLoad {
  const screening = comparisons.find(({ standard }) => standard === 'step');
  if (!screening) return load;
  const gaps = [screening.reference, screening.candidate].flatMap(({ values }) => sharesIn(values));
  if (overlapped) return { ...load, overlapped: [...load.overlapped, ...gaps].slice(-MOST_GAPS) };
  // The noise may have had another cause, so the case against overlap fades until overlap is tried again.
  return { alone: [...load.alone, ...gaps].slice(-MOST_GAPS), overlapped: load.overlapped.slice(1) };
}

/** Whether an agent at work makes readings so noisy that they are worth its waiting for. */
export const spoilsReadings = ({ alone, overlapped }: AgentLoad): boolean =>
  alone.length > 0 &&
  overlapped.length >= LEAST_GAPS &&
  typicalSize(overlapped) > NOISIER * typicalSize(alone);

const sharesIn = (readings: number[]): number[] =>
  gapsOf(readings)
    .map(({ size, level }) => size / Math.abs(level))
    .filter(Number.isFinite);
