import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { removePath } from '../activities/host/copy.js';
import { inHome } from '../activities/host/home.js';
import { siteOf } from '../activities/records/open-run.js';
import type { RunConfig } from '../activities/records/run-directory.js';
import { fillRunDirectory } from '../activities/start/create.js';
import { messageOf } from '../core/errors.js';
import { capsOf } from '../core/ending.js';
import type { Caps } from '../core/goal.js';
import type { StartOptions } from '../core/options.js';
import type { Scope } from '../core/scope.js';
import { blueprintOf } from './blueprint.js';
import { findAgents, type FoundAgent } from './check-agents.js';
import { Rehearsal, type RehearsedBaseline } from './check-baseline.js';
import { evaluatorWarnings, filesOf, heldOutWarnings } from './check-scope.js';
import { tryWrecking, type Wrecking } from './check-wreck.js';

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
  const blueprint = await blueprintOf(options);
  const { config } = blueprint;
  const draft = inHome('work', `.draft-${randomUUID()}`);
  try {
    await fillRunDirectory(blueprint, join(draft, 'records'));
    const site = siteOf(config, join(draft, 'records'), join(draft, 'work'));
    const files = await filesOf(site, config);
    const rehearsal = new Rehearsal(site, config, signal, say);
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
