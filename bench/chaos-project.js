// The repository that the chaos script improves, and its deterministic agent.
import { execa } from 'execa';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

/** Each proposal has a score of its own, by which the journal tells the evaluations apart. */
const PROPOSALS = [
  ['accept', 'echo 12 > score'],
  ['gate_regression', 'echo 99 > score; touch broken'],
  ['b_regression', 'echo 20 > score; touch overfit'],
  ['reviewer', 'echo 30 > score'],
  ['no_improvement', 'echo 11 > score'],
  ['accept', 'echo 15 > score; echo kept > notes'],
];

export const DECISIONS = PROPOSALS.map(([decision]) => decision);
export const COST_OF_A_CALL = 0.25;

// Every step that costs something signs the journal, takes a moment, and leaves a process behind.
const STEP = `echo "$1" >> "$CHAOS_JOURNAL"
setsid sleep 600 &
sleep 0.2
`;

const AGENT = `cat > /dev/null
step=$AUTOLOOP_PHASE-$AUTOLOOP_ITER
sh "$(dirname "$0")/repo/step.sh" $step
case $step in
${PROPOSALS.map(([, change], index) => `propose-${index + 1}) ${change} ;;`).join('\n')}
ratchet-${DECISIONS.indexOf('reviewer') + 1}) echo '{"decision": "reset", "reason": "Too good."}' ;;
ratchet-*) echo '{"decision": "commit", "reason": "It adds up."}' ;;
esac
echo '{"cost_usd": ${COST_OF_A_CALL}, "tokens": 100}'
`;

const GOAL = {
  scalar: { name: 'score', direction: 'max', extract_cmd: 'cat built', noise_floor: 0 },
  gates: [{ name: 'build', cmd: 'sh step.sh evaluate-$(cat score) && cp score built && test ! -e broken' }],
  holdout: {
    validation_cmd: 'sh step.sh b-$(cat score); test -e overfit && cat secret || cat built',
    test_cmd: 'sh step.sh c-$(cat score); echo $(($(cat built) + $(cat secret)))',
    hidden: ['secret'],
  },
  termination: { max_iters: PROPOSALS.length },
};

/** Returns the workspace, and the flags that start a run on it. */
export async function makeProject(folder) {
  const workspace = join(folder, 'repo');
  const files = {
    'agent.sh': AGENT,
    'repo/step.sh': STEP,
    'repo/score': '10\n',
    'repo/secret': '1\n',
    'repo/plan.md': '# Raise the score\n',
    'repo/goal.json': JSON.stringify(GOAL),
  };
  mkdirSync(workspace, { recursive: true });
  for (const [path, text] of Object.entries(files)) writeFileSync(join(folder, path), text);
  await git(workspace, 'init');
  await git(workspace, 'add', '--all');
  await git(workspace, '-c', 'user.name=chaos', '-c', 'user.email=chaos@localhost', 'commit', '-m', 'Start');
  const agent = `sh '${folder}/agent.sh'`;
  return { workspace, flags: ['--agent-cmd', agent, '--reviewer-cmd', agent, '--compress-every', '4'] };
}

export async function git(cwd, ...args) {
  const env = { GIT_CONFIG_GLOBAL: '/dev/null', GIT_CONFIG_NOSYSTEM: '1' };
  return (await execa('git', args, { cwd, env })).stdout;
}
