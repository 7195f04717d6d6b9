import { LIMITS } from '../core/limits.js';
import { Lines, Tail } from '../shell/output.js';

const MOST_LINES = 1000;
const LINE_CHARS = 500;

/** The end of a command's stdout, and the `METRIC` lines before that, which a flood must not push out of sight. */
export class MetricStdout {
  size = 0;
  private readonly end = new Tail(LIMITS.metricOutput);
  private readonly metricLines: string[] = [];
  private readonly lines = new Lines((line) => {
    const start = line.indexOf('METRIC');
    if (start === -1) return;
    // The first half is kept as it is, and the second moves on.
    if (this.metricLines.length === MOST_LINES) this.metricLines.splice(MOST_LINES / 2, 1);
    this.metricLines.push(line.slice(Math.max(0, start - 100), start + LINE_CHARS));
  });

  write(chunk: Buffer): void {
    this.size += chunk.length;
    this.end.write(chunk);
    this.lines.write(chunk);
  }

  /** Once the command has ended. */
  text(): string {
    const end = this.end.text();
    if (this.size <= LIMITS.metricOutput) return end;
    this.lines.close();
    const whole = end.slice(end.indexOf('\n') + 1);
    const later = whole.split('\n').filter((line) => line.includes('METRIC')).length;
    return [...this.metricLines.slice(0, Math.max(0, this.metricLines.length - later)), whole].join('\n');
  }
}
