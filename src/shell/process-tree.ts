import { readdirSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

/**
 * Agents start their shells with setsid, out of reach of a process group. So each program that we start
 * gets a mark in its environment, which its descendants inherit, and they are found by that mark.
 */
export async function endTree(mark: string, group?: number): Promise<void> {
  // A process may fork between being found and being ended, so look until none is left.
  for (let round = 0; round < 200; round++) {
    const pids = treeOf(mark);
    if (group !== undefined && round === 0) send(-group, 'SIGKILL');
    if (pids.length === 0) return;
    for (const pid of pids) send(pid, 'SIGKILL');
    await sleep(5);
  }
}

export const treeOf = (mark: string): number[] => withDescendants(marked(mark));

/** The program itself, where `pid` is the bubblewrap around it. */
export function programWithin(pid: number): number {
  if (procFile(pid, 'comm').trim() !== 'bwrap') return pid;
  const [child] = allPids().filter((other) => parentOf(other) === pid);
  return child === undefined ? pid : programWithin(child);
}

export function send(pid: number, signal: NodeJS.Signals): void {
  try {
    process.kill(pid, signal);
  } catch {
    // It has ended already.
  }
}

const marked = (mark: string) => allPids().filter((pid) => procFile(pid, 'environ').includes(mark));

/** A child that cleared its environment is still ours. */
function withDescendants(roots: number[]): number[] {
  if (roots.length === 0) return [];
  const parents = allPids().map((pid) => ({ pid, parent: parentOf(pid) }));
  const tree = new Set(roots);
  for (const member of tree) for (const { pid, parent } of parents) if (parent === member) tree.add(pid);
  return [...tree];
}

function allPids(): number[] {
  if (process.platform !== 'linux') return [];
  return readdirSync('/proc')
    .map(Number)
    .filter((pid) => pid > 0)
    .sort((a, b) => a - b);
}

function parentOf(pid: number): number {
  const stat = procFile(pid, 'stat');
  return Number(stat.slice(stat.lastIndexOf(')')).split(' ')[2]);
}

function procFile(pid: number, name: string): string {
  try {
    return readFileSync(`/proc/${pid}/${name}`, 'latin1');
  } catch {
    return '';
  }
}
