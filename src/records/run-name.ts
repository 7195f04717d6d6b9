import { safeRunId } from '../core/run/id.js';
import { readWorker, runDirectory, runExists, runIds } from './run-directory.js';

/** The time that a Schedule appends to a workflow id. */
const SCHEDULED = /-\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ$/;

/** The run that a user means, who may have copied its workflow's id from Temporal. Any other name is left as it is. */
export function runIdOf(name: string): string {
  if (runExists(name)) return name;
  if (SCHEDULED.test(name) && runExists(safeRunId(name))) return safeRunId(name);
  return runIds().find((id) => readWorker(runDirectory(id))?.workflowId === name) ?? name;
}
