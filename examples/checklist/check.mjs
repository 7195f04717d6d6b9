// Checks one item of the checklist, named by the argument, against loans.csv.
import { readFileSync } from 'node:fs';

const report = readFileSync('report.md', 'utf8');
const rows = readFileSync('loans.csv', 'utf8')
  .trim()
  .split(/\r?\n/)
  .slice(1)
  .map((line) => line.split(','));
const loans = (...labels) =>
  rows
    .filter((row) => labels.every((label) => row.includes(label)))
    .reduce((sum, row) => sum + Number(row[2]), 0);
const months = [...new Set(rows.map((row) => row[0]))];
const branches = [...new Set(rows.map((row) => row[1]))];
const growth = (branch) => loans(branch, months.at(-1)) - loans(branch, months[0]);

const checklist = {
  summary: () => requireLine('Summary', loans()),
  months: () => months.forEach((month) => requireLine('By month', month, loans(month))),
  branches: () => branches.forEach((branch) => requireLine('By branch', branch, loans(branch))),
  growth() {
    const [leader] = branches.toSorted((one, other) => growth(other) - growth(one));
    requireLine('Growth', leader, growth(leader));
  },
  length() {
    const words = report.match(/[\p{L}\d]+/gu)?.length ?? 0;
    if (words > 200) fail(`The report has ${words} words; the limit is 200.`);
  },
};

const item = process.argv[2];
if (!Object.hasOwn(checklist, item)) fail(`Name one of: ${Object.keys(checklist).join(', ')}.`);
checklist[item]();

function requireLine(heading, ...facts) {
  const section = report.split(/^## /m).find((text) => text.split(/\r?\n/)[0] === heading);
  if (section === undefined) fail(`The report has no section "## ${heading}".`);
  const lines = section.replace(/(?<=\d),(?=\d{3})/g, '').split('\n');
  if (!lines.some((line) => facts.every((fact) => new RegExp(`\\b${fact}\\b`).test(line)))) {
    fail(`No line under "${heading}" gives ${facts.join(' with ')}.`);
  }
}

function fail(message) {
  console.error(message);
  process.exit(1);
}
