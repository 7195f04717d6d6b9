import { filesIn } from '../../src/core/change/changed-file.js';

/** The files of a patch from `{path: [before, after]}`. Lines that both sides begin with are its context. */
export function change(files) {
  const sections = Object.entries(files).map(([path, sides]) => {
    const [before, after] = sides.map((text) => (text === '' ? [] : text.split('\n')));
    let same = 0;
    while (same < before.length && before[same] === after[same]) same++;
    const marked = (mark, lines) => lines.map((line) => `${mark}${line}\n`).join('');
    const hunk =
      marked(' ', before.slice(0, same)) + marked('-', before.slice(same)) + marked('+', after.slice(same));
    return `diff --git a/${path} b/${path}\n--- a/${path}\n+++ ${after.length > 0 ? `b/${path}` : '/dev/null'}\n@@ -1 +1 @@\n${hunk}`;
  });
  return filesIn(sections.join(''));
}
