import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { removePath } from '../../system/copy.js';
import { inHome } from '../../system/home.js';
import { poolOf } from '../../records/open-run.js';
import type { RunConfig } from '../../records/run-directory.js';
import { fillRunDirectory } from '../start/create.js';
import { messageOf } from '../../core/errors.js';
import { capsOf } from '../../core/run/ending.js';
import type { Caps } from '../../core/goal/goal.js';
import type { StartOptions } from '../../core/goal/options.js';
import type { Scope } from '../../core/scope/scope.js';
import { specFromClient } from '../start/from-client.js';
import { findAgents, type FoundAgent } from './agents.js';
import { Rehearsal, type RehearsedBaseline } from './baseline.js';
import { evaluatorWarnings, filesOf, heldOutWarnings } from './scope.js';
import { tryWrecking, type Wrecking } from './wreck.js';

export interface Check {
  /** Whether a run would begin. It may be ready in spite of warnings. */
  ready: boolean;
  problems: string[];
  warnings: string[];
  workspace: string;
  base: string;
  agents: FoundAgent[];
  /** Null if it failed. */
  baseline: RehearsedBaseline | null;
  wrecking: Wrecking | null;
  scope: Scope & { editable_files: number };
  checkout: { copy: string[]; link: string[]; hidden: string[]; setup_cmd: string | null };
  sandbox: { confined: boolean; detail: string };
  caps: Caps;
}

export interface CheckOptions {
  signal?: AbortSignal;
  /** Hears what is about to take time. */
  say?: (text: string) => void;
}

/** Rehearses a run up to its first model call. It needs no server, and leaves nothing behind. */
export async function check(
  options: StartOptions,
  { signal = new AbortController().signal, say = () => undefined }: CheckOptions = {},
): Promise<Check> {
  const spec = await specFromClient(options);
  const { config } = spec;
  const draft = inHome('work', `.draft-${randomUUID()}`);
  try {
    await fillRunDirectory(spec, join(draft, 'records'));
    const pool = poolOf(config, join(draft, 'records'), join(draft, 'work'));
    const files = await filesOf(pool, config);
    const rehearsal = new Rehearsal(pool, config, signal, say);
    const problems: string[] = [];
    const failed = (error: unknown) => {
      signal.throwIfAborted();
      problems.push(messageOf(error));
      return null;
    };

    const baseline = await rehearsal.baseline().catch(failed);
    const agents = await findAgents(config.options, rehearsal.checkout);
    const wrecking = baseline && (await tryWrecking(rehearsal, baseline, files).catch(failed));
    signal.throwIfAborted();
    problems.push(...new Set(agents.flatMap(({ problem }) => problem ?? [])));
    return {
      ready: problems.length === 0,
      problems,
      warnings: [
        ...config.warnings,
        ...evaluatorWarnings(config, files),
        ...heldOutWarnings(config),
        ...rehearsal.warnings,
        ...(wrecking?.result === 'unchanged' ? [wrecking.detail] : []),
      ],
      agents,
      baseline,
      wrecking,
      ...settingsOf(config, files.editable.length),
    };
  } finally {
    await removePath(draft);
  }
}

function settingsOf(
  { options, base, goal, scope, provisions, confined, notes }: RunConfig,
  editable: number,
) {
  const { copy, link, hidden } = provisions;
  const detail = notes.flatMap((note) => /^Sandbox: (.*)/s.exec(note)?.[1] ?? []).join(' ');
  return {
    workspace: options.workspace,
    base,
    scope: { ...scope, editable_files: editable },
    checkout: { copy, link, hidden, setup_cmd: goal.checkout.setup_cmd ?? null },
    sandbox: { confined, detail },
    caps: capsOf(goal.termination, options.caps),
  };
}
