import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { git, makeProject } from '../support/project.js';
import { begin, reopen, useScratchHome } from './support.js';

useScratchHome();

/** Does to each loose object of the commits what a power cut can. */
function cutPower({ store, base }, commit, damage) {
  for (const line of git(store.dir, 'rev-list', '--objects', commit, `^${base}`).split('\n')) {
    const path = join(store.dir, 'objects', line.slice(0, 2), line.slice(2, 40));
    const bytes = readFileSync(path);
    rmSync(path);
    if (damage) writeFileSync(path, damage(bytes));
  }
}

test.each([
  ['empty', () => ''],
  ['cut short', (bytes) => bytes.subarray(0, 12)],
  ['all zeros', (bytes) => Buffer.alloc(bytes.length)],
  ['gone', null],
])('commits that no branch has come back when their objects are %s', async (_, damage) => {
  const night = await begin(makeProject());
  const kept = await night.propose('mkdir sub; echo a > sub/a');
  const unjudged = await night.propose('echo 11 > score.txt', kept.commit);
  cutPower(night, unjudged.commit, damage);

  const resumed = reopen(night);
  await resumed.keep(kept.commit);
  expect(git(night.root, 'show', `${night.branch}:sub/a`)).toBe('a');
  expect(await resumed.evaluate('cat sub/a score.txt', unjudged.commit)).toBe('a\n11');
  git(night.store.dir, 'fsck');
});

test("with no journal, a kept commit comes back from the user's branch", async () => {
  const night = await begin(makeProject());
  const { commit } = await night.propose('echo 11 > score.txt');
  await night.keep(commit);
  rmSync(join(night.store.dir, 'journal'), { recursive: true });
  cutPower(night, commit, () => '');
  expect(await reopen(night).evaluate('cat score.txt', commit)).toBe('11');
});
