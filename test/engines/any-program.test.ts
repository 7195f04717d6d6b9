import { describe, expect, test } from 'vitest';
import { claude } from '../../src/agents/engines/claude.js';
import { codex } from '../../src/agents/engines/codex.js';
import { gemini } from '../../src/agents/engines/gemini.js';
import { opencode } from '../../src/agents/engines/opencode.js';
import { call } from './replay.js';

describe.each([claude, codex, gemini, opencode])('$program', (engine) => {
  test('lines that are no known event change nothing', () => {
    const transcript = engine.listen(call());
    for (const line of ['', 'Update available!', 'null', '[]', '{"type":"news"}', '{"type":"result","is_e']) {
      transcript.hear(line);
    }
    expect(transcript.settled()).toBe(false);
    expect(transcript.usage()).toEqual({ cost_usd: null, tokens: null });
  });

  test('a crash is a failure that shows the end of stderr, whatever words are in it', () => {
    const stderr = `${'noise\n'.repeat(10_000)}401 Unauthorized: usage limit reached\n`;
    const { kind, reason } = engine.listen(call()).outcome({ code: 2, stderr });
    expect(kind).toBe('failed');
    expect(reason).toMatch(/exited with code 2 .*usage limit reached$/);
    expect(reason.length).toBeLessThan(1000);
  });

  test("a prompt that starts with a slash doesn't reach the program as one of its commands", async () => {
    const { stdin } = await engine.invoke(call({ prompt: '/clear the cache' }));
    if (engine === claude || engine === gemini) expect(stdin).toMatch(/^\w.*\/clear the cache$/s);
    else expect(stdin).toBeUndefined();
  });
});
