import { simpleGit } from 'simple-git';
import { messageOf } from '../core/errors.js';

export interface GitOptions {
  env?: Record<string, string>;
  input?: string;
  signal?: AbortSignal;
  /** Give up after this long without output. */
  silenceMs?: number;
}

/** The exit code is null if git didn't get as far as exiting. */
export type GitResult = { stdout: string } | { failure: string; exitCode: number | null };

/** One git command, with exactly the environment given. */
export async function runGit(
  cwd: string,
  args: string[],
  { input, signal, silenceMs, ...options }: GitOptions,
): Promise<GitResult> {
  // simple-git waits 50 ms for a command that prints nothing. The trace makes every command print.
  const env = { ...options.env, LC_ALL: 'C', GIT_TRACE: '1' };
  let refusal: GitResult | undefined;
  try {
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
        // Half an answer must not pass for a whole one.
        if (!Number.isInteger(exitCode)) return error ?? new Error('git was ended by a signal');
        if (exitCode <= 0) return error;
        const said = Buffer.concat(stdErr)
          .toString()
          .replace(/^\d\d:\d\d:\d\d\.\d+ .*trace: .*\n/gm, '')
          .trim();
        refusal = { failure: `git exited with ${exitCode}: ${said.slice(-2000)}`, exitCode };
        return new Error(said);
      },
    });
    return { stdout: (await client.env(env).raw(args)).replace(/\n$/, '') };
  } catch (error) {
    return refusal ?? { failure: messageOf(error), exitCode: null };
  }
}
