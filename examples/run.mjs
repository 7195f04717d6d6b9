// Runs an example in a scratch repository: node examples/run.mjs [example] [flags for autoloop run]
import { execFileSync, spawn } from 'node:child_process';
import { cpSync, existsSync, mkdtempSync, readdirSync } from 'node:fs';
import { constants, devNull, tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const EXAMPLES = fileURLToPath(new URL('.', import.meta.url));
const CLI = join(EXAMPLES, '..', 'dist', 'cli', 'main.js');
const BAD_INPUT = 64;
const FAILED = 70;

const flags = process.argv.slice(2);
const example = flags.length > 0 && !flags[0].startsWith('-') ? flags.shift() : 'bin-packing';
const names = readdirSync(EXAMPLES).filter((name) => existsSync(join(EXAMPLES, name, 'goal.json')));
if (!names.includes(example))
  fail(BAD_INPUT, `There is no example "${example}". Choose from ${names.join(', ')}.`);
if (!existsSync(CLI)) fail(FAILED, 'autoloop is not built yet. Run "npm run build" first.');

const workspace = scratchRepository();
console.error(`The ${example} example runs in a scratch repository: ${workspace}`);
if (!flags.some((flag) => /^--(engine|agent-cmd)(=|$)/.test(flag))) {
  console.error(
    `Its agent, agent.mjs, is model-free. For a real one: npm start -- ${example} --engine claude\n`,
  );
  flags.push('--agent-cmd', 'node agent.mjs');
}

const run = spawn(process.execPath, [CLI, 'run', workspace, ...flags], { stdio: 'inherit' });
// The terminal sends Ctrl-C to the run as well. Waiting lets it suspend and have the last word.
process.on('SIGINT', () => {});
process.on('SIGTERM', () => run.kill('SIGTERM'));
run.on('exit', (code, signal) => process.exit(code ?? 128 + constants.signals[signal]));

function scratchRepository() {
  const folder = join(mkdtempSync(join(tmpdir(), 'autoloop-')), example);
  cpSync(join(EXAMPLES, example), folder, { recursive: true });

  // Without the user's settings there are no hooks, signing or ignore rules, and no GIT_DIR leads elsewhere.
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith('GIT_'));
  const env = { ...Object.fromEntries(inherited), GIT_CONFIG_GLOBAL: devNull, GIT_CONFIG_NOSYSTEM: '1' };
  const git = (...words) => execFileSync('git', words, { cwd: folder, env, stdio: 'pipe' });
  try {
    git('init', '--initial-branch=main');
    git('add', '--force', '.');
    git('-c', 'user.name=autoloop', '-c', 'user.email=autoloop@localhost', 'commit', '-m', `Add ${example}`);
  } catch (error) {
    fail(FAILED, `Could not make a git repository in ${folder}. Is git installed?\n${error.message}`);
  }
  return folder;
}

function fail(code, message) {
  console.error(message);
  process.exit(code);
}
