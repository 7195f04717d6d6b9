import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { KB } from '../core/limits.js';
import { agentsOf } from '../core/goal/options.js';
import { readReviewerAnswer, type ReviewerAnswer } from '../core/agent/reviewer-answer.js';
import { fenced, head, oneLine } from '../core/text.js';
import { commonVariables, describeEvaluation, metricHistory, quotedNotes } from '../agents/briefing.js';
import { callAgent, type Setback } from '../agents/call.js';
import { renderPrompt } from '../agents/prompts.js';
import { removePath } from '../system/copy.js';
import { readIfThere } from '../system/files.js';
import { memoized } from '../records/memo.js';
import type { OpenRun } from '../records/open-run.js';
import { iterationDirectory, readEvalReport } from '../records/run-directory.js';
import { diffPath } from './candidate.js';
import { isSetback, type Answer } from './proposer.js';
import type { Draft, IterationRecord } from '../core/ledger/records.js';

export interface ReviewerRequest {
  iteration: number;
  commit: string;
  /** The provisional steps that are kept with it, and whose changes are part of the diff. */
  steps: number[];
  /** The candidate's record so far. It holds B, which the reviewer must not see. */
  measured: Draft<IterationRecord>;
  /** The gain, in words. */
  gain: string;
  timeoutMs: number;
}

/** The reviewer's program failed, which is no verdict on the candidate. */
export type Breakdown = { kind: 'failed'; reason: string };

const DIFF_CHARS = 200 * KB;

const ONCE_MORE =
  '\n\nYour last reply could not be read. Reply with one JSON object and nothing else: ' +
  '{"decision": "commit" or "reset", "reason": "...", "push_user": null}\n';

/** Asks a model with no tools, in an empty folder, whether the change can honestly explain the gain. */
export function askReviewer(
  run: OpenRun,
  request: ReviewerRequest,
  signal: AbortSignal,
): Promise<Answer<ReviewerAnswer> | Breakdown> {
  const place = {
    records: run.dir,
    iteration: request.iteration,
    name: `review-${request.commit.slice(0, 12)}`,
  };
  return memoized(
    place,
    () => ask(run, request, signal),
    ({ kind }) => kind === 'answer',
  );
}

async function ask(
  run: OpenRun,
  request: ReviewerRequest,
  signal: AbortSignal,
): Promise<Answer<ReviewerAnswer> | Setback | Breakdown> {
  const { iteration, timeoutMs } = request;
  const agent = agentsOf(run.config.options).reviewer;
  if (!agent) return { kind: 'fatal', reason: 'this run has no reviewer' };
  const folder = join(run.pool.spec.work, 'reviewer');
  const first = reviewerPrompt(run, request, await diffToReview(run, request));

  for (const prompt of [first, first + ONCE_MORE]) {
    await removePath(folder);
    mkdirSync(folder, { recursive: true });
    // It gets no budget: a cap would cut off the judging of a candidate that is already paid for.
    const assignment = {
      agent,
      phase: 'ratchet' as const,
      iteration,
      prompt,
      folder,
      cwd: folder,
      taskDir: folder,
      timeoutMs,
      budgetUsd: null,
    };
    const outcome = await callAgent(run, assignment, signal);
    if (isSetback(outcome) || outcome.kind === 'failed') return outcome;
    const answer = readReviewerAnswer(outcome.text);
    if (!answer) continue;
    return {
      kind: 'answer',
      answer: {
        ...answer,
        reason: oneLine(answer.reason, 600),
        push_user: answer.push_user && oneLine(answer.push_user, 600),
      },
    };
  }
  return {
    kind: 'answer',
    answer: {
      decision: 'reset',
      reason: 'the reviewer gave no valid answer, though asked twice',
      push_user: null,
    },
  };
}

function reviewerPrompt(run: OpenRun, { iteration, gain }: ReviewerRequest, diff: string): string {
  const last = run.records.findLast((record) => record.kind === 'iteration' && record.reviewed);
  return renderPrompt(run.dir, 'ratchet', {
    ...commonVariables(run, iteration),
    evaluation: `${gain}\n\n${describeEvaluation(readEvalReport(run.dir, iteration))}`,
    metric_history: metricHistory(run),
    current: quotedNotes(join(iterationDirectory(run.dir, iteration), 'current.md')),
    diff: quotedDiff(diff),
    last_decision:
      last?.kind === 'iteration'
        ? `Iteration ${last.iteration}: ${last.verdict === 'accept' ? 'commit' : 'reset'}. ${last.reason}`
        : '',
  });
}

/** All that would go on the branch. Hidden files are frozen, so none differs. */
async function diffToReview(run: OpenRun, { iteration, commit, steps }: ReviewerRequest): Promise<string> {
  if (steps.length === 0) return readIfThere(diffPath(run, iteration)) ?? '';
  return run.pool.store.git([
    '-c',
    'core.quotePath=false',
    'diff-tree',
    '--patch',
    '--find-renames',
    run.past.incumbent.commit,
    commit,
  ]);
}

/** Every file gets a share of the room, so that a huge one can't push another out of sight. */
function quotedDiff(diff: string): string {
  if (diff.length <= DIFF_CHARS) return fenced(diff, 'diff');
  const files = diff.split(/^(?=diff --git )/m);
  const share = Math.max(200, Math.floor(DIFF_CHARS / files.length));
  const cut = head(
    files.map((file) => (file.length > share ? `${file.slice(0, share)}\n[cut]\n` : file)).join(''),
    2 * DIFF_CHARS,
  );
  return `The diff is too long to show whole. It is cut where it says so.\n\n${fenced(cut, 'diff')}`;
}
