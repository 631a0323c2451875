import { z } from 'zod';
import { Refusal } from './platform/errors.js';

export interface CallOptions {
  /** The settings, under the names that the command line reads. By default, `process.env`. */
  environment?: Record<string, string | undefined>;
}

export interface Run {
  /** Such as `2027-01`. */
  period: string;
  /** By default, `monthly`. */
  series?: string;
}

/** Refuses an option that is misspelt or of the wrong type: ignoring a guard could cost money. */
export function checkOptions<Options extends CallOptions>(
  options: Options,
  shape: Record<Exclude<keyof Options, 'environment'>, z.ZodType>,
): void {
  const { error } = z
    .strictObject({ ...shape, environment: z.any() })
    .partial()
    .safeParse(options);
  if (error === undefined) return;
  const problems = error.issues.map(({ path, message }) => [...path, message].join(': '));
  throw new Refusal(`Mend these options. ${problems.join('; ')}`, problems);
}
