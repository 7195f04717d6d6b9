import { cancel, intro, isCancel, multiselect, outro, select, text } from '@clack/prompts';
import { commandsOf, suggestGates, type Wishes } from '../setup/init/init.js';
import { offerIgnored } from '../setup/init/checkout.js';
import { suggestFrozen } from '../setup/init/scope.js';
import type { Survey } from '../setup/init/survey.js';
import { oneLine, printable } from '../core/text.js';

class Cancelled extends Error {}

// Stdout holds only the result.
const screen = { output: process.stderr };

/** Asks for what the flags left open. Null if the user gives up. */
export async function ask(survey: Survey, given: Wishes): Promise<Wishes | null> {
  const wishes = { ...given };
  intro('autoloop init', screen);
  try {
    if (!survey.has.plan)
      wishes.intent ||= await line('What should the agent do?', { needed: 'Say it in a sentence.' });
    if (!survey.has.goal) {
      await askMeasures(survey, wishes);
      await askPaths(survey, wishes);
    }
  } catch (error) {
    if (!(error instanceof Cancelled)) throw error;
    cancel('Nothing was written.', screen);
    return null;
  }
  outro('That is all.', screen);
  return wishes;
}

async function askMeasures(survey: Survey, wishes: Wishes) {
  wishes.metricCmd ||= await line('Which command prints the metric? (empty: only make gates pass)');
  if (wishes.metricCmd) {
    wishes.metric ??= await line('What is the metric called in its output?', {
      initial: 'score',
      needed: 'Give it a name.',
    });
    const options = [
      { value: 'min', label: 'Lower' },
      { value: 'max', label: 'Higher' },
    ];
    wishes.direction ??= await answerTo(select({ ...screen, message: 'Which is better?', options }));
  }
  if (wishes.gates && (wishes.metricCmd || wishes.gates.length > 0)) return;
  const gate = await line(
    wishes.metricCmd ? 'Which command must go on passing? (empty: none)' : 'Which command must come to pass?',
    { initial: suggestGates(survey)[0], needed: wishes.metricCmd ? '' : 'With no metric, a gate is needed.' },
  );
  wishes.gates = gate ? [gate] : [];
}

async function askPaths(survey: Survey, wishes: Wishes) {
  const commands = commandsOf(wishes);
  wishes.allow ??= await paths('What may the agent change? (commas between paths; empty: anything)', []);
  wishes.frozen ??= await paths(
    'What must it leave alone?',
    await suggestFrozen(survey, commands, wishes.allow),
  );
  const offers = (wishes.copy ?? wishes.link) ? [] : await offerIgnored(survey, commands);
  if (offers.length === 0) return;
  const chosen = await answerTo(
    multiselect({
      ...screen,
      message: 'Which ignored paths do the commands need?',
      options: offers.map((offer) => ({ value: offer, label: oneLine(offer.path), hint: offer.how })),
      initialValues: offers.filter(({ suggested }) => suggested),
      required: false,
    }),
  );
  for (const way of ['copy', 'link'] as const)
    wishes[way] = chosen.filter(({ how }) => how === way).map(({ path }) => path);
}

async function line(message: string, { initial = '', needed = '' } = {}): Promise<string> {
  const validate = (typed = '') => (needed && !typed.trim() ? needed : undefined);
  return (await answerTo(text({ ...screen, message, initialValue: printable(initial), validate }))).trim();
}

async function paths(message: string, suggested: string[]): Promise<string[]> {
  const typed = await line(message, { initial: suggested.join(', ') });
  // The comma in `*.{c,h}` belongs to the glob.
  return typed.split(/\s*,(?![^{]*\})\s*/).filter(Boolean);
}

async function answerTo<T>(question: Promise<T>): Promise<Exclude<T, symbol>> {
  const answer = await question;
  if (isCancel(answer)) throw new Cancelled();
  return answer as Exclude<T, symbol>;
}
