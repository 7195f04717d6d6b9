import type { RunState } from '../core/status.js';

export function writeReport(dir: string, options: { state?: RunState; out?: string } = {}): Promise<string> {
  return Promise.reject(new Error(`no report for ${dir} ${options.out ?? ''}`));
}
