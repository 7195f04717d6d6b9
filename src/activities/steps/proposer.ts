import { activityInfo } from '@temporalio/activity';
import { join } from 'node:path';
import prettyMs from 'pretty-ms';
import type { Gate } from '../../core/goal.js';
import { claimsDone, hypothesisIn } from '../../core/hypothesis.js';
import { agentsOf } from '../../core/options.js';
import { fenced, head } from '../../core/text.js';
import { commonVariables, describeEvaluation, quotedNotes, recentDecisions } from '../agents/briefing.js';
import { callAgent, type Setback } from '../agents/call.js';
import type { AgentPhase, Outcome } from '../agents/engine.js';
import { Papers, usualPapersPath } from '../agents/papers.js';
import { renderPrompt } from '../agents/prompts.js';
import { checkoutAt } from '../checkout/checkout.js';
import { readIfThere, writeText } from '../host/files.js';
import { checkDisk } from '../host/home.js';
import { historyOf, hypothesesPath, writeHistoryFile } from '../records/derived.js';
import { memoized } from '../records/memo.js';
import type { OpenRun } from '../records/open-run.js';
import { iterationDirectory, readEvalReport } from '../records/run-directory.js';
import { captureCandidate, type Candidate } from './candidate.js';

/** What the three phases of the proposer have in common. */
export interface Errand {
  iteration: number;
  lane: number;
  /** The incumbent's commit. */
  parent: string;
  pending: Gate[];
  budgetUsd: number | null;
  timeoutMs: number;
}

export interface ProposalErrand extends Errand {
  hints: string[];
  others: number[];
}

/** `outdated`: the request is from before a crash or a suspension, and its hints and budget may have changed. */
export type Answer<T> = { kind: 'answer'; answer: T } | { kind: 'outdated' } | Setback;

export interface Proposal extends Candidate {
  hypothesis: string;
  claims_done: boolean;
  gates: Gate[];
}

const EXPLORE_AFTER = 3;

/** The papers of the agents at work, so that each new one can be told what the others are trying. */
const atWork = new WeakMap<OpenRun, Map<number, Papers>>();

export function bootstrap(
  run: OpenRun,
  errand: Errand,
  signal: AbortSignal,
): Promise<Answer<{ gates: Gate[] }>> {
  return once(run, errand, 'bootstrap', async () => {
    const { scalar } = run.config.goal;
    const { outcome, papers } = await work(run, errand, 'bootstrap', signal, (task_dir) =>
      renderPrompt(run.dir, 'bootstrap', {
        ...commonVariables(run, 0),
        task_dir,
        evaluation: describeEvaluation(readEvalReport(run.dir, 0)),
        max_aspirational: scalar ? 0 : roomForGates(run, errand),
      }),
    );
    if (isSetback(outcome)) return outcome;
    const failure = papers.failure();
    if (failure !== null) {
      writeText(join(run.dir, 'bootstrap-failure.md'), failure);
      return { kind: 'fatal', reason: `the agent says that the run can't work: ${failure.trim()}` };
    }
    if (outcome.kind === 'failed')
      run.note(`The bootstrap agent failed, and the loop goes on without its notes: ${outcome.reason}`, true);
    saveNotes(run, 0, papers.notes());
    return { kind: 'answer', answer: { gates: papers.proposedGates() } };
  });
}

export function propose(
  run: OpenRun,
  errand: ProposalErrand,
  signal: AbortSignal,
): Promise<Answer<Proposal>> {
  const { iteration, parent } = errand;
  return once<Proposal>(run, errand, 'propose', async () => {
    const checkout = checkoutOf(run, errand);
    // Making the commit takes a while in a large repository, and a death meanwhile must not cost the proposal.
    const done = await checkout.holding(
      `propose-${iteration}-${parent}`,
      async () => (activityInfo().attempt > 1 ? null : askProposer(run, errand, signal)),
      (result) => result !== null && !isSetback(result.outcome),
    );
    if (!done) return { kind: 'outdated' };
    const { outcome, notes, gates, papers } = done;
    if (isSetback(outcome)) return outcome;

    const message = outcome.kind === 'done' ? outcome.text : '';
    const hypothesis = hypothesisIn(notes, message);
    const candidate = await captureCandidate(
      run,
      checkout,
      papers,
      { iteration, parent, hypothesis },
      signal,
    );
    saveNotes(run, iteration, notes);
    if (message) writeText(join(iterationDirectory(run.dir, iteration), 'message.md'), head(message, 16_000));
    const rejection =
      outcome.kind === 'failed'
        ? { gate: 'agent_error' as const, reason: outcome.reason }
        : candidate.rejection;
    return {
      kind: 'answer',
      answer: { ...candidate, rejection, hypothesis, claims_done: claimsDone(message), gates },
    };
  });
}

/** Rewrites `history.md`. The agent adds only the open hypotheses, so the loop can do without it. */
export async function compress(run: OpenRun, errand: Errand, signal: AbortSignal): Promise<void> {
  writeHistoryFile(run);
  await once(run, errand, 'compress', async () => {
    const { outcome } = await work(run, errand, 'compress', signal, (task_dir) =>
      renderPrompt(run.dir, 'compress', {
        ...commonVariables(run, errand.iteration),
        task_dir,
        history: historyOf(run).replace(/^#/gm, '##'),
        current: quotedNotes(join(run.dir, 'current.md')),
      }),
    );
    if (outcome.kind === 'done' && outcome.text.trim())
      writeText(hypothesesPath(run), head(outcome.text, 4000));
    return { kind: 'answer', answer: null };
  });
  writeHistoryFile(run);
}

async function askProposer(run: OpenRun, errand: ProposalErrand, signal: AbortSignal) {
  const { iteration, hints, others, timeoutMs } = errand;
  const { rejected } = run.past.streaks;
  const { outcome, papers } = await work(run, errand, 'propose', signal, (task_dir) =>
    renderPrompt(run.dir, 'propose', {
      ...commonVariables(run, iteration),
      task_dir,
      time_limit: prettyMs(timeoutMs, { verbose: true }),
      may_finish: run.config.goal.termination.agent_may_finish,
      max_aspirational: roomForGates(run, errand),
      history: historyOf(run).replace(/^#/gm, '##'),
      current: quotedNotes(join(run.dir, 'current.md')),
      recent: recentDecisions(run),
      hints: hints.map((hint) => fenced(hint)).join('\n\n'),
      explore: rejected >= EXPLORE_AFTER ? rejected : 0,
      others: others.map((other) => `- iteration ${other}: ${hypothesisUnderWay(run, other)}`).join('\n'),
    }),
  );
  // What an agent left on a full disk is not what it meant to leave.
  checkDisk();
  return { outcome, notes: papers.notes(), gates: papers.proposedGates(), papers: papers.path };
}

/** Sets a fresh agent to work in a checkout of the incumbent. */
async function work(
  run: OpenRun,
  errand: Errand,
  phase: AgentPhase,
  signal: AbortSignal,
  prompt: (papers: string) => string,
) {
  const { iteration, parent, pending, budgetUsd, timeoutMs } = errand;
  const checkout = checkoutOf(run, errand);
  await checkout.reset(parent, signal, [usualPapersPath(run)]);
  const papers = new Papers(run, checkout);
  papers.handOver(pending);

  const working = atWork.get(run) ?? new Map<number, Papers>();
  atWork.set(run, working.set(iteration, papers));
  const place = {
    folder: checkout.dir,
    cwd: checkout.workspace,
    papers: papers.dir,
    env: checkout.environment(),
  };
  const assignment = {
    agent: agentsOf(run.config.options).proposer,
    phase,
    iteration,
    budgetUsd,
    timeoutMs,
    ...place,
  };
  const outcome = await callAgent(
    run,
    { ...assignment, prompt: prompt(papers.fromWorkspace) },
    signal,
  ).finally(() => working.delete(iteration));
  return { outcome, papers };
}

function once<T>(
  run: OpenRun,
  { iteration }: Errand,
  name: AgentPhase,
  ask: () => Promise<Answer<T>>,
): Promise<Answer<T>> {
  return memoized({ records: run.dir, iteration, name }, ask, ({ kind }) => kind === 'answer');
}

export const isSetback = (outcome: Outcome): outcome is Setback =>
  outcome.kind !== 'done' && outcome.kind !== 'failed';

const checkoutOf = (run: OpenRun, { lane }: Errand) => checkoutAt(run.site, `agent-${lane}`);

const roomForGates = (run: OpenRun, { pending }: Errand) =>
  Math.max(0, run.config.goal.termination.max_pending_aspirational - pending.length);

function saveNotes(run: OpenRun, iteration: number, notes: string | null) {
  if (notes === null) return;
  for (const folder of [run.dir, iterationDirectory(run.dir, iteration)])
    writeText(join(folder, 'current.md'), notes);
}

function hypothesisUnderWay(run: OpenRun, iteration: number): string {
  const notes =
    atWork.get(run)?.get(iteration)?.notes() ??
    readIfThere(join(iterationDirectory(run.dir, iteration), 'current.md'));
  return hypothesisIn(notes, 'has only just begun');
}
