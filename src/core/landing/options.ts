import { z } from 'zod';
import { InputError } from '../errors.js';

export const landOptionsSchema = z.strictObject({
  onto: z
    .string()
    .trim()
    .min(1)
    .optional()
    .describe('The branch, tag or commit to land on. Default: the branch that the run started from.'),
  drop: z
    .array(z.int().positive())
    .default([])
    .describe('Iterations to leave out, with what depends on them.'),
  keep_all: z.boolean().default(false).describe('Take out no commit for being of no use.'),
  split: z.boolean().default(false).describe('One branch for each group of commits that stands alone.'),
  pr: z.boolean().default(false).describe('Push the branches, and open draft pull requests with gh.'),
  max_minutes: z
    .number()
    .positive()
    .optional()
    .describe("About how long to measure. Default: a tenth of the run's working time, and at least 5."),
});

export type LandOptions = z.input<typeof landOptionsSchema>;
export type LandSettings = z.output<typeof landOptionsSchema>;

export function parseLandOptions(input: unknown): LandSettings {
  const { data, error } = landOptionsSchema.safeParse(input);
  if (error) throw new InputError(`The options of land are not valid:\n${z.prettifyError(error)}`);
  return data;
}
