import { Refusal } from '../platform/errors.js';
import { columnOption } from './column-names.js';
import type { Description } from './description.js';
import type { ColumnRole } from './roles.js';
import { type TableBatch, quoted, textAt } from './table.js';

const MAX_QUESTIONS = 30;
const MAX_SAMPLES = 3;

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
  return { label, patch, option: flag ?? `--layout ${shellWord(JSON.stringify(patch))}` };
}

export function columnChoice(role: ColumnRole, name: string): Choice {
  const flag = `${columnOption(role)} ${shellWord(name)}`;
  return choice(`Take the ${role} from ${quoted(name)}`, { columns: { [role]: name } }, flag);
}

/** An option holds text from the source, and will be pasted into a shell. */
function shellWord(text: string): string {
  if (/^[\w.]+$/.test(text)) return text;
  return `'${text.replace(/[\p{Cc}\p{Bidi_Control}]/gu, ' ').replaceAll("'", `'\\''`)}'`;
}

export function withSamples({ text, samples }: Question): string {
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

/** Gathers the questions of a whole source, so that they are put together. */
export class Questions {
  /** While it is open which column is the amount, what to take off it cannot be asked. */
  isAmountOpen = false;
  private readonly asked = new Map<string, Question>();

  get isEmpty(): boolean {
    return this.asked.size === 0;
  }

  get offerSubtraction(): boolean {
    return [...this.asked.values()].some(({ choices }) =>
      choices.some(({ patch }) => patch.subtract),
    );
  }

  mention(name: string): boolean {
    return [...this.asked.keys()].some((text) => text.includes(quoted(name)));
  }

  /** Asking again only adds the sample. */
  ask(text: string, sample: string | undefined, choices: () => Choice[], typed?: 'currency'): void {
    if (!this.asked.has(text) && this.asked.size < MAX_QUESTIONS) {
      this.asked.set(text, { text, samples: [], choices: choices(), typed });
    }
    const samples = this.asked.get(text)?.samples ?? [];
    if (sample && samples.length < MAX_SAMPLES && !samples.includes(sample)) samples.push(sample);
  }

  /** Between rivals, the first stands in so that the rest of the source can be looked through. */
  oneColumn(role: ColumnRole, columns: number[], { header, rows }: TableBatch): number | undefined {
    if (columns.length < 2) return columns[0];
    this.isAmountOpen ||= role === 'amount';
    const names = columns.map((column) => header[column] ?? '');
    const text = `The columns ${names.map(quoted).join(' and ')} could each be the ${role}.`;
    const choices = new Set(names).size < names.length ? [] : names;
    for (const column of columns) {
      const sample = rows[0] && textAt(rows[0], column);
      this.ask(text, sample, () => choices.map((name) => columnChoice(role, name)));
    }
    return columns[0];
  }

  refuseIfAny(): void {
    if (!this.isEmpty) throw new OpenQuestions([...this.asked.values()]);
  }
}
