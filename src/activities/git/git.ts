import { simpleGit } from 'simple-git';
import { inheritedEnvironment } from '../shell/environment.js';

export interface GitOptions {
  env?: Record<string, string>;
  input?: string;
  signal?: AbortSignal;
  /** Give up after this long without output. */
  silenceMs?: number;
}

export class GitError extends Error {
  constructor(
    message: string,
    readonly exitCode: number,
  ) {
    super(message);
  }
}

/** Git with the user's configuration, which holds their credentials, but with no hooks, prompts or optional writes. */
export function userGit(cwd: string, args: string[], options: GitOptions = {}): Promise<string> {
  const settings = [
    'core.hooksPath=/dev/null',
    'core.fsmonitor=false',
    'protocol.file.allow=always',
    'gc.auto=0',
    'maintenance.auto=false',
  ];
  const env = {
    ...inheritedEnvironment(),
    GIT_OPTIONAL_LOCKS: '0',
    GIT_TERMINAL_PROMPT: '0',
    ...options.env,
  };
  return git(cwd, [...settings.flatMap((setting) => ['-c', setting]), ...args], { ...options, env });
}

/** Git with nobody's configuration, for the repositories that are ours. */
export function ownGit(cwd: string, args: string[], options: GitOptions = {}): Promise<string> {
  const env = {
    PATH: process.env.PATH ?? '',
    GIT_CONFIG_GLOBAL: '/dev/null',
    GIT_CONFIG_NOSYSTEM: '1',
    GIT_AUTHOR_NAME: 'autoloop',
    GIT_AUTHOR_EMAIL: 'autoloop@localhost',
    GIT_COMMITTER_NAME: 'autoloop',
    GIT_COMMITTER_EMAIL: 'autoloop@localhost',
    ...options.env,
  };
  return git(cwd, args, { ...options, env });
}

/** The fields of output that was asked for with `-z`. */
export const fields = (output: string): string[] => output.split('\0').filter(Boolean);

/** For a question that git answers with its exit code. */
export const orNull = (answer: Promise<string>): Promise<string | null> =>
  answer.catch((error: unknown) => {
    if (error instanceof GitError) return null;
    throw error;
  });

async function git(
  cwd: string,
  args: string[],
  { input, signal, silenceMs, ...options }: GitOptions,
): Promise<string> {
  // simple-git waits 50 ms for a command that prints nothing. The trace makes every command print.
  const env = { ...options.env, LC_ALL: 'C', GIT_TRACE: '1' };
  let failure: GitError | undefined;
  const client = simpleGit({
    baseDir: cwd,
    abort: signal,
    input: () => input,
    timeout: silenceMs ? { block: silenceMs } : undefined,
    completion: { onClose: true, onExit: false },
    allowEnvironment: Object.keys(env),
    allowConfig: ['*'],
    unsafe: { allowUnsafeConfigEnvCount: true, allowUnsafeTemplateDir: true, allowUnsafeOutputPath: true },
    // By default, a failure that prints nothing would count as success.
    errors(error, { exitCode, stdErr }) {
      // Ctrl-C reaches git too. It then has no exit code, and half an answer must not pass for a whole one.
      if (!Number.isInteger(exitCode)) return error ?? new Error('git was ended by a signal');
      if (exitCode <= 0) return error;
      const said = Buffer.concat(stdErr)
        .toString()
        .replace(/^\d\d:\d\d:\d\d\.\d+ .*trace: .*\n/gm, '')
        .trim();
      return (failure = new GitError(`git exited with ${exitCode}: ${said.slice(-2000)}`, exitCode));
    },
  });
  try {
    return (await client.env(env).raw(args)).replace(/\n$/, '');
  } catch (error) {
    throw failure ?? error;
  }
}
