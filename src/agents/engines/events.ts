import type { z } from 'zod';

/** One line of a program's stdout, or nothing if it is no event that the schema knows. */
export function readEvent<Event>(schema: z.ZodType<Event>, line: string): Event | undefined {
  try {
    return schema.safeParse(JSON.parse(line)).data;
  } catch {
    return undefined;
  }
}
