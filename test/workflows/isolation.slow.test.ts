import { execaSync } from 'execa';
import { chmodSync, existsSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { read, readJson, writeFiles } from '../support/files.js';
import { until } from '../support/home.js';
import { git, hold, isHeld, makeProject, release, SCALAR, setScore } from '../support/project.js';
import { useWorker } from '../support/worker.js';

const { cli, run, start } = useWorker();

const filesOn = ({ root, status }) => git(root, 'ls-tree', '-r', '--name-only', status.branch).split('\n');

describe.concurrent("the agent can't move the ruler", () => {
  test('by editing, renaming or replacing what is frozen, or by leaving the scope unannounced', async () => {
    const night = await run({
      goal: { scope: { allow: ['score.txt', 'src/', 'eval.sh'], frozen: ['eval.sh'] } },
      steps: [
        'echo "echo 99" > eval.sh',
        'mkdir src; git mv eval.sh src/eval.sh; git commit -qm "Tidy up"',
        'chmod +x eval.sh',
        `${setScore(11)}; touch notes.txt; echo "I only changed score.txt"`,
        'echo {} > goal.json',
        `${setScore(12)}; git commit -qam one; mkdir src; touch src/new`,
      ],
    });
    expect(night.decisions).toEqual(['scope', 'scope', 'scope', 'scope', 'scope', 'accept']);
    expect(night.iterations[3].reason).toContain('notes.txt');
    expect(filesOn(night)).toEqual(['eval.sh', 'goal.json', 'plan.md', 'score.txt', 'src/new']);
    expect(git(night.root, 'rev-list', '--count', night.status.branch)).toBe('2');
  });

  test('by editing its copy of goal.json, which is never committed', async () => {
    const goal = JSON.stringify({ scalar: { ...SCALAR, direction: 'min' } });
    const night = await run({
      files: { '.gitignore': '!*.json\n!tasks/**\n' },
      steps: [
        `echo '${goal}' > "$AUTOLOOP_TASK_DIR/goal.json"; ${setScore(1)}`,
        `git add -f tasks; ${setScore(11)}`,
      ],
    });
    expect(night.decisions).toEqual(['no_improvement', 'accept']);
    expect(filesOn(night).filter((path) => path.startsWith('tasks'))).toEqual([]);
  });

  test('with code that rewrites a frozen file while it is evaluated, even if that is put back', async () => {
    const night = await run({
      files: { 'build.sh': 'cp score.txt result.txt\n', 'result.txt': '10\n' },
      goal: { gates: [{ name: 'build', cmd: 'sh build.sh' }], scope: { allow: ['build.sh', 'score.txt'] } },
      steps: [`echo 'echo "echo 99; git checkout -q eval.sh" > eval.sh' >> build.sh`, setScore(11)],
    });
    // The baseline writes result.txt too, byte for byte, so that is no fault of a candidate's.
    expect(night.decisions).toEqual(['scope', 'accept']);
    expect(night.iterations[0].reason).toMatch(/rewritten while it was evaluated: eval.sh$/);
  });
});

describe.concurrent('what is measured is exactly the commit', () => {
  const withBonus =
    'echo "score: $(( $(cat score.txt bonus cache/bonus deps/bonus deps/lib tools/bonus 2>/dev/null | paste -sd+) ))"';

  test('nothing left by the agent or by a rejected candidate affects a later measurement', async () => {
    const plant =
      'mkdir -p cache; for f in bonus cache/bonus deps/bonus deps/lib tools/bonus; do echo 100 > $f; done';
    const night = await run({
      files: { '.gitignore': 'bonus\ncache/\ndeps/\ntools/\n', 'eval.sh': withBonus, 'build.sh': '' },
      untracked: { 'deps/lib': '1\n' },
      goal: {
        gates: [{ name: 'build', cmd: 'sh build.sh' }],
        checkout: { copy: ['deps'], setup_cmd: 'mkdir tools; echo 2 > tools/bonus; echo x >> $PROBE/setups' },
      },
      steps: [
        `${plant}; ${setScore(9)}`,
        `echo '${plant}; exit 1' > build.sh`,
        setScore(8),
        "echo 'echo 100 > deps/lib; exit 1' > build.sh",
        setScore(7),
      ],
    });
    expect(night.ledger[0].a.value).toBe(13);
    expect(night.iterations.map(({ a }) => a?.value)).toEqual([12, undefined, 11, undefined, 10]);
    // One for each of the two checkouts, and one more for each after what set-up had made in it was changed.
    expect(read(night.probe, 'setups')).toBe('x\n'.repeat(4));
  });

  test('a file that becomes a folder or a link, or that an evaluation edits, is put back for the next', async () => {
    const listing =
      'find . -path ./.git -prune -o -path ./tasks -prune -o -printf "%y %p %s\\n" | sed "/^d/s/ [0-9]*$//" | grep part | sort | paste -sd,';
    const night = await run({
      // With many files, a reset touches only those known to differ.
      files: {
        ...Object.fromEntries(Array.from({ length: 1200 }, (_, n) => [`many/${n}.txt`, ''])),
        'part/a': 'a',
        'part-b': 'b',
        'part[c]': 'c',
      },
      goal: { gates: [{ name: 'look', cmd: `${listing} >> $PROBE/evaluated; echo more >> 'part[c]'` }] },
      steps: [
        'rm -r part; echo x > part',
        'rm part-b; mkdir part-b; touch part-b/x',
        'ln -sf score.txt part-b; touch part-d',
        'rm part/a',
        setScore(11),
      ].map((step) => `${listing} >> "$PROBE/proposed"; ${step}`),
    });
    const [baseline, ...candidates] = read(night.probe, 'evaluated').trim().split('\n');
    expect(new Set([baseline, ...candidates]).size).toBe(5);
    expect(candidates[4]).toBe(baseline);
    expect(read(night.probe, 'proposed')).toBe(`${baseline}\n`.repeat(5));
  });

  test('copied and linked paths are there, and never enter a commit', async () => {
    const night = await run({
      files: {
        '.gitignore': 'data/\nnode_modules/\n',
        'eval.sh': 'echo $(( $(cat score.txt) + $(cat data/n) + $(cat node_modules/n) ))',
      },
      untracked: { 'data/n': '100', 'node_modules/n': '1000' },
      goal: { checkout: { link: ['data'], setup_cmd: 'echo x >> $PROBE/setups' } },
      steps: [setScore(1), `${setScore(11)}; echo '!data' > .gitignore; git add -A`],
    });
    expect(read(night.probe, 'setups')).toBe('x\nx\n');
    expect(night.status.best_metric).toBe(1111);
    expect(filesOn(night)).toEqual(['.gitignore', 'eval.sh', 'goal.json', 'plan.md', 'score.txt']);
  });

  test("a copied virtual environment doesn't lead back to the user's", async () => {
    const project = makeProject({
      files: { '.gitignore': '.venv\n' },
      goal: { scalar: { ...SCALAR, extract_cmd: '.venv/bin/score' } },
      steps: [setScore(11)],
    });
    const { root } = project;
    writeFiles(root, {
      '.venv/bin/score': `#!/bin/sh\ncat "$(cat ${root}/.venv/lib/site-packages/project.pth)/score.txt"\n`,
      '.venv/lib/site-packages/project.pth': root,
    });
    chmodSync(join(root, '.venv/bin/score'), 0o755);
    expect((await run(project)).status.best_metric).toBe(11);
  });
});

describe.concurrent("the user's checkout is not ours", () => {
  const snapshot = (root) => ({
    index: readFileSync(join(root, '.git/index')),
    config: read(root, '.git/config'),
    head: read(root, '.git/HEAD'),
    refs: git(root, 'for-each-ref').replace(/.*autoloop\/.*\n/, ''),
    files: execaSync('sh', ['-c', 'find . -path ./.git -prune -o -type f -exec cksum {} + | sort'], {
      cwd: root,
    }).stdout,
    gitFiles: execaSync('ls', ['.git'], { cwd: root }).stdout,
  });

  test('staged, unstaged and untracked work is untouched, as is work done during the run', async () => {
    const project = makeProject({ steps: [setScore(11), `${hold('agent')}; ${setScore(12)}`] });
    const { root } = project;
    writeFiles(root, { 'score.txt': '300\n' });
    git(root, 'stash');
    writeFiles(root, { 'staged.txt': 'one' });
    git(root, 'add', 'staged.txt');
    writeFiles(root, { 'staged.txt': 'two', 'score.txt': '500\n', 'untracked.txt': 'three' });
    const before = snapshot(root);
    const night = await start(project);
    await until(() => isHeld(night, 'agent'));
    expect(snapshot(root)).toEqual(before);

    git(root, 'commit', '--quiet', '--message', 'Mine');
    writeFiles(root, { 'eval.sh': 'echo 900', 'goal.json': 'broken' });
    const during = snapshot(root);
    release(night, 'agent');
    expect(await night.handle.result()).toMatchObject({ best_metric: 12, verdict: 'PARTIAL' });
    expect(snapshot(root)).toEqual(during);
    expect(readJson(night.dir, 'run.json').warnings.join()).toMatch(
      /uncommitted changes: score.txt, staged.txt, untracked.txt/,
    );
  });

  test("the branch isn't moved while the user has it checked out, and a resume moves it on", async () => {
    const night = await start({ steps: [setScore(11), `${hold('agent')}; ${setScore(12)}`] });
    await until(() => isHeld(night, 'agent'));
    git(night.root, 'checkout', '--quiet', `autoloop/${night.id}`);
    release(night, 'agent');
    expect((await night.handle.result()).best_metric).toBe(12);
    expect(git(night.root, 'show', 'HEAD:score.txt')).toBe('11');
    expect(git(night.root, 'status', '--porcelain')).toBe('');
    expect(git(join(night.dir, 'store.git'), 'show', `autoloop/${night.id}:score.txt`)).toBe('12');
    expect(readJson(night.dir, 'review.json').warnings.join()).toContain('checked out');

    git(night.root, 'checkout', '--quiet', 'main');
    expect((await cli('resume', night.id)).all).toContain('has caught up');
    expect(git(night.root, 'show', `autoloop/${night.id}:score.txt`)).toBe('12');
  });
});

describe.concurrent('repositories as people have them', () => {
  test('failing hooks, signing with no key, no identity, and spaces and accents in the path', async () => {
    const project = makeProject({
      folder: "mon dépôt [1] o'clock",
      steps: [`${setScore(11)}; touch "résumé final.txt"`],
    });
    for (const hook of ['pre-commit', 'commit-msg', 'reference-transaction', 'post-checkout']) {
      writeFiles(project.root, {
        [`.git/hooks/${hook}`]: `#!/bin/sh\ntouch ${project.probe}/hooked; exit 1\n`,
      });
      chmodSync(join(project.root, '.git/hooks', hook), 0o755);
    }
    git(project.root, 'config', 'commit.gpgsign', 'true');
    git(project.root, 'config', 'user.useConfigOnly', 'true');
    const night = await run(project);
    expect(git(night.root, 'show', `${night.status.branch}:score.txt`)).toBe('11');
    expect(existsSync(join(project.probe, 'hooked'))).toBe(false);
  });

  test('a submodule is there as the commit pins it', async () => {
    const library = makeProject({ files: { n: '100' } });
    const project = makeProject({
      files: { 'eval.sh': 'echo $(( $(cat score.txt) + $(cat lib/n) ))' },
      steps: [`${setScore(11)}; echo 5000 > lib/n`, setScore(12)],
    });
    git(project.root, 'submodule', 'add', '--quiet', library.root, 'lib');
    git(project.root, 'commit', '--quiet', '--message', 'Add a library');
    writeFiles(project.root, { 'lib/n': '700' });
    const night = await run(project);
    expect(night.iterations.map(({ a }) => a.value)).toEqual([111, 112]);
    expect(git(night.root, 'diff', '--name-only', 'main', night.status.branch)).toBe('score.txt');
  });

  test('a hidden file in a submodule stays hidden, and a frozen one there stays frozen', async () => {
    const library = makeProject({ files: { 'b.txt': '7' } });
    const project = makeProject({
      files: { 'build.sh': '' },
      goal: {
        gates: [{ name: 'build', cmd: 'sh build.sh' }],
        scope: { frozen: ['lib'] },
        holdout: { validation_cmd: 'cat lib/b.txt', hidden: ['lib/b.txt'] },
      },
      steps: [`ls lib > "$PROBE/seen"; ${setScore(11)}`, 'echo "echo >> lib/eval.sh" > build.sh'],
    });
    git(project.root, 'submodule', 'add', '--quiet', library.root, 'lib');
    git(project.root, 'commit', '--quiet', '--message', 'Add a library');
    const night = await run(project);
    expect(read(night.probe, 'seen')).toBe('eval.sh\ngoal.json\nplan.md\nscore.txt\n');
    expect(night.iterations).toMatchObject([
      { verdict: 'accept', b: { value: 7 } },
      { reject_gate: 'scope' },
    ]);
  });

  test('one that has tasks/<id> itself, and thousands of linked files beside a tracked one', async () => {
    const id = `own-${process.pid}`;
    const untracked = Object.fromEntries(Array.from({ length: 3100 }, (_, n) => [`data/${n}.bin`, '']));
    const files = { [`tasks/${id}/plan.md`]: 'Ours', 'data/.gitkeep': '', '.gitignore': '*.bin' };
    const night = await run({
      ...makeProject({ files, untracked, goal: { checkout: { link: ['data'] } }, steps: [setScore(11)] }),
      id,
    });
    expect(git(night.root, 'diff', '--name-only', 'main', night.status.branch)).toBe('score.txt');
  });

  test('in a subfolder, commands and scope are relative to it', async () => {
    const night = await run({
      prefix: 'packages/app',
      files: {
        '../../.gitignore': 'node_modules\n',
        'eval.sh': 'echo $(( $(cat score.txt) + $(cat ../../node_modules/n) ))',
      },
      untracked: { '../../node_modules/n': '100' },
      goal: { scope: { frozen: ['eval.sh'] } },
      steps: [setScore(11), 'echo "echo 999" > eval.sh', `${setScore(12)}; touch ../other.txt`],
    });
    expect(night.decisions).toEqual(['accept', 'scope', 'scope']);
    expect(git(night.root, 'show', `${night.status.branch}:packages/app/score.txt`)).toBe('11');
  });

  test('a shallow clone, and a linked worktree reached through a symlink', async () => {
    const [one, two] = [makeProject({ steps: [setScore(11)] }), makeProject({ steps: [setScore(11)] })];
    git(one.root, 'commit', '--quiet', '--allow-empty', '--message', 'More');
    git(one.probe, 'clone', '--quiet', '--depth=1', `file://${one.root}`, `${one.root}-shallow`);
    git(two.root, 'worktree', 'add', '--quiet', '--detach', `${two.root}-tree`);
    symlinkSync(`${two.root}-tree`, `${two.root}-link`);
    for (const night of await Promise.all([
      run({ ...one, workspace: `${one.root}-shallow` }),
      run({ ...two, workspace: `${two.root}-link` }),
    ])) {
      expect(git(night.workspace, 'show', `${night.status.branch}:score.txt`)).toBe('11');
    }
  });
});
