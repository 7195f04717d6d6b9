import type { Gain } from '../ledger/records.js';

export interface LandedBranch {
  name: string;
  commit: string;
  /** The iterations whose commits it holds, oldest first. */
  iterations: number[];
  /** The same for the earlier runs that this one went on from. */
  inherited: { run: string; iteration: number }[];
  /** Over the target, in the metric's unit, and positive where the branch is better. */
  gain: Gain | null;
  percent: number | null;
  /** The same in words: "cpu_ms 8.8 to 7.24, 17.7% better [15.9, 19.4]". */
  figure: string;
  /** Whether fresh runs confirm a gain or a simplification, with none of the `problems`. */
  confirmed: boolean;
  problems: string[];
  title: string;
  /** The path of a Markdown file that can be posted as it is. */
  description: string;
  /** Its address, where `pr` opened or found one. */
  pull_request: string | null;
}

/** What `autoloop land --json` prints. */
export interface LandResult {
  onto: { name: string; commit: string };
  branches: LandedBranch[];
  /** `run` is set where the iteration is an earlier run's. */
  dropped: { iteration: number; run?: string; reason: string }[];
  /** Kept because their worth could not be settled in the time allowed. */
  unsettled: { iteration: number; run?: string }[];
  warnings: string[];
  /** 0 with a confirmed branch, else 2. 70 if a pull request that was asked for could not be opened. */
  exit_code: number;
}
