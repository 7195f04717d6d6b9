// A model-free agent: each iteration it works out one missing section of report.md from loans.csv.
// It knows these four kinds of section and no others, and ignores the prompt.
import { appendFileSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const { AUTOLOOP_PHASE: phase, AUTOLOOP_TASK_DIR: taskDir } = process.env;
const [, ...lines] = readFileSync('loans.csv', 'utf8').trim().split(/\r?\n/);
const rows = lines
  .map((line) => line.split(','))
  .map(([month, branch, loans]) => ({ month, branch, loans: Number(loans) }));

const sections = {
  Summary: () => `The libraries made ${total(rows)} loans.`,
  'By month': () => table('month'),
  'By branch': () => table('branch'),
  Growth() {
    const rises = groups('branch').map(([branch, own]) => ({
      branch,
      rise: own.at(-1).loans - own[0].loans,
    }));
    const [{ branch, rise }] = rises.sort((one, other) => other.rise - one.rise);
    return `${branch} grew most, by ${rise} loans from ${rows[0].month} to ${rows.at(-1).month}.`;
  },
};
const report = readFileSync('report.md', 'utf8');
const missing = Object.keys(sections).filter((heading) => !report.includes(`## ${heading}`));

if (phase === 'bootstrap') describe('Start from the report as it is', `Missing: ${missing.join(', ')}.`);
if (phase === 'propose' && missing.length > 0) {
  const [heading] = missing;
  appendFileSync('report.md', `\n## ${heading}\n\n${sections[heading]()}\n`);
  describe(`Add the section "${heading}"`, 'Worked out from loans.csv. Prediction: one more gate passes.');
}
if (phase === 'compress') for (const heading of missing) console.log(`- Add the section "${heading}".`);
console.log(JSON.stringify({ cost_usd: 0, tokens: 0 }));

function table(column) {
  const body = groups(column).map(([label, own]) => `| ${label} | ${total(own)} |`);
  return [`| ${column} | loans |`, '| --- | ---: |', ...body].join('\n');
}

function groups(column) {
  const labels = new Set(rows.map((row) => row[column]));
  return [...labels].map((label) => [label, rows.filter((row) => row[column] === label)]);
}

function total(some) {
  return some.reduce((sum, row) => sum + row.loans, 0);
}

function describe(hypothesis, detail) {
  writeFileSync(join(taskDir, 'current.md'), `# ${hypothesis}\n\n${detail}\n`);
  console.log(hypothesis);
}
