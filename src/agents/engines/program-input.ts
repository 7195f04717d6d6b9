import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';

/** A user's own template may start with a slash, which claude and gemini would take for a command. */
export function notACommand(prompt: string): string {
  return /^\s*\//.test(prompt) ? `Your task:\n\n${prompt}` : prompt;
}

/**
 * Where a repository's notes for agents can be: the checkout's root and, when the workspace is a
 * subfolder, each folder down to it. Programs stop looking there once project settings are off.
 */
export function noteFolders(cwd: string): string[] {
  const folders = [];
  for (let folder = cwd; folder !== dirname(folder); folder = dirname(folder)) {
    folders.unshift(folder);
    if (existsSync(join(folder, '.git'))) return folders;
  }
  return [cwd];
}
