import { randomInt } from 'node:crypto';
import { existsSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { read } from './files.js';
import { until } from './home.js';

/** A shell command that waits for `release`, and adds a line to `probe/held` each time it begins. */
export const HOLD = 'echo held >> "$PROBE/held"; until [ -e "$PROBE/released" ]; do sleep 0.1; done';

export const timesHeld = ({ probe }) =>
  existsSync(join(probe, 'held')) ? read(probe, 'held').split('\n').length - 1 : 0;

export const untilHeld = (project, times = 1) => until(() => timesHeld(project) >= times);

export const release = ({ probe }) => writeFileSync(join(probe, 'released'), '');

/** A command that leaves three sleepers: a plain one, one in its own session, and one with no environment either. */
export function makeTree() {
  const seconds = `600.${randomInt(1e9)}`;
  const sleep = `sleep ${seconds}`;
  const isSleeper = (pid) => {
    try {
      return read('/proc', pid, 'cmdline') === `sleep\0${seconds}\0`;
    } catch {
      return false;
    }
  };
  return {
    command: `${sleep} & (setsid ${sleep} &); setsid env -i ${sleep} & wait`,
    sleep,
    alive: () => readdirSync('/proc').filter(isSleeper).length,
  };
}
