import { audit as auditRun } from '../client/audit.js';
import { answer, EXIT, interruption, say, type Output } from './output.js';
import { verdictLines } from './review.js';

export async function audit(id: string, flags: Output & { maxMinutes?: number }): Promise<void> {
  const signal = interruption();
  try {
    const review = await auditRun(id, { max_minutes: flags.maxMinutes, signal, say });
    process.exitCode = review.exit_code;
    answer(flags, review, () =>
      [...verdictLines(review), '', `For the whole review: autoloop review ${id}`].join('\n'),
    );
  } catch (error) {
    if (!signal.aborted) throw error;
    process.exitCode = EXIT.interrupted;
    const text = `The audit is interrupted. To go on with it: autoloop audit ${id}`;
    answer(flags, { error: text, exit_code: EXIT.interrupted }, () => text);
  }
}
