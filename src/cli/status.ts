import { list as listRuns, status as statusOf, type Status } from '../client/status.js';
import { hasEnded } from '../core/run/status.js';
import { formatCost, formatNumber, oneLine, printable } from '../core/text.js';
import { answer, type Output } from './output.js';
import { table } from './table.js';

export async function status(id: string, output: Output): Promise<void> {
  const run = await statusOf(id);
  const rows = {
    run: run.id,
    status: isSuspended(run)
      ? `${run.status}, but no worker is running. To go on: autoloop resume ${run.id}`
      : run.status,
    verdict: run.verdict,
    ended: run.stop_reason && !run.error && `${run.stop_reason}: ${run.stop_detail ?? ''}`,
    error: run.error,
    phase: `${run.current_phase}, iteration ${run.current_iter}`,
    waiting: run.waiting_until && `until ${run.waiting_until}: ${run.waiting_for ?? ''}`,
    best: formatNumber(run.best_metric),
    spent: `${formatCost(run.cost_usd)}${run.tokens === null ? '' : `, ${run.tokens} tokens`}`,
    'to approve': run.pending_gates.map((name) => oneLine(name)).join(', '),
    sandbox: run.task_dir && (run.confined ? 'confined' : 'unconfined'),
    branch: run.branch,
    records: run.task_dir,
  };
  answer(output, run, () =>
    table(Object.entries(rows).flatMap(([name, value]) => (value ? [[name, printable(value)]] : []))),
  );
}

export function list(output: Output): void {
  const runs = listRuns();
  const rows = runs.map((run) => [
    run.id,
    isSuspended(run) ? 'suspended' : run.status,
    run.verdict ?? '',
    String(run.current_iter),
    formatNumber(run.best_metric),
    run.cost_usd === null ? 'unknown' : formatCost(run.cost_usd),
    run.started_at.slice(0, 16).replace('T', ' '),
  ]);
  const headings = ['run', 'status', 'verdict', 'iter', 'best', 'cost', 'started (UTC)'];
  answer(output, runs, () =>
    runs.length > 0 ? table([headings, ...rows], [3, 4, 5]) : 'There are no runs yet.',
  );
}

const isSuspended = (run: Status) => !hasEnded(run) && !run.worker_running;
