import { Refusal } from '../platform/errors.js';
import type { Description } from './description.js';
import { quoted } from './table.js';

export interface Choice {
  label: string;
  /** Laid over the layout with `amend`, it answers the question. */
  patch: Description;
  /** The same answer on a command line or in a layout file. */
  option: string;
}

/** Something that bears on the money, which the source does not settle. */
export interface Question {
  text: string;
  /** As the source has them, so they must be `quoted` before they are shown. */
  samples: string[];
  /** With none, and nothing to type, only a change to the source answers it. */
  choices: Choice[];
  /** The answer may also be typed, and is then this field of a description. */
  typed?: 'currency';
}

export function choice(label: string, patch: Description, flag?: string): Choice {
  return { label, patch, option: flag ?? `--layout with ${JSON.stringify(patch)}` };
}

function withSamples({ text, samples }: Question): string {
  return samples.length > 0 ? `${text} (It has ${samples.map(quoted).join(', ')}.)` : text;
}

/** Refuses a source until its questions are answered. The message gives every option. */
export class OpenQuestions extends Refusal {
  constructor(readonly questions: readonly Question[]) {
    const lines = questions.flatMap((question) => [
      withSamples(question),
      ...question.choices.map(({ label, option }) => `  ${label}: ${option}`),
    ]);
    super(lines.join('\n'));
  }
}
