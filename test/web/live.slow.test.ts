import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, onTestFinished, test } from 'vitest';
import { useBrowser } from '../support/browser.js';
import { writeFiles } from '../support/files.js';
import { until } from '../support/home.js';
import { makeProject, SCALAR, setScore } from '../support/project.js';
import { useServer } from './serving.js';

const home = useServer();
const open = useBrowser();

const MARKUP = '<img src=x onerror=alert(1)>"{{plan}}${1}';
const HOSTILE = `${MARKUP}</pre></script>\u001b]0;title\u0007`;
const SHOWN = `${MARKUP}</pre></script>\\x1b]0;title\\x07`;

test('the page follows a real run to its verdict, keeps the reader in place, and shows markup as text', async () => {
  const project = makeProject({
    goal: { scalar: { ...SCALAR, target: 12 }, gates: [{ name: HOSTILE, cmd: 'cat hostile.txt' }] },
    files: { 'hostile.txt': HOSTILE },
    steps: [
      `${setScore(11)}; cp hostile.txt '${MARKUP}'; cat hostile.txt | tee "$AUTOLOOP_TASK_DIR/current.md"`,
      `until [ -e "$PROBE/go" ]; do sleep 0.1; done; ${setScore(12)}`,
    ],
  });
  const page = await open(home.url, { viewport: { width: 1000, height: 500 } });
  expect(await page.innerText('main')).toContain('There are no runs yet');

  const run = home.cli('run', ...project.flags, '--sandbox', 'off');
  onTestFinished(() => run.kill());
  await page.getByText(project.id).click({ timeout: 90_000 });
  await page.click('#iter-1 summary', { timeout: 90_000 });
  await page.getByText('Kept 1').click();
  await until(async () => (await page.innerText('.headline')).includes('Iteration 2'));
  expect(await page.innerText('h1')).toBe('RUNNING');

  await page.locator('#iter-1').evaluate((row) => row.scrollIntoView());
  const top = async () => (await page.locator('#iter-1').boundingBox()).y;
  const before = await top();
  writeFiles(project.probe, { go: '' });
  expect((await run).exitCode).toBe(0);
  await until(async () => (await page.title()).startsWith('SHIPPED'));
  expect(Math.abs((await top()) - before)).toBeLessThan(2);
  expect(await page.locator('.rows details[open]').evaluateAll((all) => all.map(({ id }) => id))).toEqual([
    'iter-1',
  ]);
  expect(await page.isChecked('#show-kept')).toBe(true);
  expect(await page.getAttribute('run-chart', 'data-plot')).toContain('"best":[10,11,12]');
  expect(await page.locator('canvas').count()).toBe(1);

  const saved = await open(pathToFileURL(join(home.records(project.id).dir, 'report.html')).href);
  for (const shown of [page, saved]) {
    expect(await shown.innerText('h1')).toBe('SHIPPED');
    const textOf = (selector) => shown.locator(selector).first().textContent();
    for (const place of ['#iter-1 h3', '#iter-1 h3 + pre', '#iter-1 .add', '#change .add', '#message-1'])
      expect(await textOf(place), place).toContain(SHOWN);
    expect(await textOf('#iter-1 summary')).toContain('<img src=x onerror=alert(1)>');
    expect(await textOf('#iter-1 .file')).toContain('<img src=x onerror=alert(1)>');
    expect(await shown.locator('body :is(img, script)').count()).toBe(0);
    expect(await textOf('body')).not.toContain('\u001b');
  }
});
