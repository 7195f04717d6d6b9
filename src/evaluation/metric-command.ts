import type { Checkout } from '../checkout/checkout.js';
import { LIMITS } from '../core/limits.js';
import { readMetric } from '../core/metric/read.js';
import type { MetricSource, Reading, ReadingStyle } from '../core/metric/source.js';
import { Tail } from '../shell/output.js';
import type { Confinement } from '../shell/sandbox.js';

export interface MetricCommand {
  cmd: string;
  /** What to read from this one run. `style` is absent while the baseline is first read. */
  metrics: { source: MetricSource; style?: ReadingStyle }[];
  /** Whether it measures split B or C, and so may see the hidden paths. */
  hidden: boolean;
  timeoutMs: number;
  log: string;
  env: Record<string, string>;
  binds?: Confinement['binds'];
}

export interface MetricOutput {
  /** One for each of the metrics, in order. */
  readings: Reading[];
  /** The values of the `METRIC` lines that none of the metrics names. */
  others?: Record<string, number>;
  /** The end of what it printed. */
  output: string;
  wallMs: number;
}

/** Runs a command of the goal's once, and reads metrics from that run. */
export async function runMetricCommand(
  checkout: Checkout,
  { cmd, metrics, hidden, ...options }: MetricCommand,
  signal: AbortSignal,
): Promise<MetricOutput> {
  const stdout = new Tail(LIMITS.metricOutput);
  const { code, ending, output, durationMs } = await checkout.run(
    cmd,
    { ...options, onStdout: (chunk) => stdout.write(chunk), signal },
    hidden ? 'holdout' : 'command',
  );
  const readings = metrics.map(({ source, style }) =>
    code === 0 ? readMetric(stdout.text(), source, style) : { failure: `the metric's command ${ending}.` },
  );
  return { readings, output, wallMs: durationMs };
}
