import {
  type Decimal,
  NUMBER_FORMATS,
  type NumberFormat,
  isAmbiguous,
  parseDecimal,
  shiftDecimal,
} from '../domain/decimal.js';
import { type Questions, choice } from './questions.js';
import { Flaw, quoted } from './table.js';
import { type WrittenAmount, notAnAmount } from './written-amount.js';

const EXAMPLES: Record<NumberFormat, string> = {
  'decimal-point': '1,250.00',
  'decimal-comma': '1.250,00',
};

interface Witness {
  line: number;
  text: string;
}

/**
 * The number format of one column. The first amount that reads in only one format decides it, and
 * every other amount must then agree.
 */
export class ColumnFormat {
  private witness: (Witness & { decimalCount: number }) | undefined;
  private firstAmbiguous: Witness | undefined;

  constructor(private format: NumberFormat | undefined) {}

  get isDecided(): boolean {
    return this.format !== undefined;
  }

  /** An amount has been seen that cannot be read until a later one decides the format. */
  get isInDoubt(): boolean {
    return !this.isDecided && this.firstAmbiguous !== undefined;
  }

  /** `hasUsualDecimals` says that `1.250` is how this source would write one and a quarter. */
  observe(line: number, { text, number, isPlain }: WrittenAmount, hasUsualDecimals: boolean): void {
    if (isPlain) return;
    let formats = NUMBER_FORMATS.filter((format) => parseDecimal(number, format));
    if (isAmbiguous(number)) {
      if (hasUsualDecimals && number.includes('.')) formats = ['decimal-point'];
      else this.firstAmbiguous ??= { line, text };
    }
    const [format, rival] = formats;
    if (!format || rival) return;
    this.format = format;
    this.witness = { line, text, decimalCount: parseDecimal(number, format)?.fraction.length ?? 0 };
  }

  /** `exponent` is how many decimals the amount is expected to have. */
  read(amount: WrittenAmount, exponent: number): Decimal | Flaw {
    const { number, text, isPlain, powerOfTen } = amount;
    const decimal = parseDecimal(
      number,
      isPlain ? 'decimal-point' : (this.format ?? 'decimal-point'),
    );
    if (!decimal) {
      const readsOtherwise = NUMBER_FORMATS.some((format) => parseDecimal(number, format));
      return readsOtherwise ? this.disagreement(text) : notAnAmount(text);
    }
    // Among amounts like 49.99, a 1.250 is as likely a thousand pasted in from elsewhere.
    const hasOddDecimals =
      !isPlain && exponent < 3 && decimal.fraction.endsWith('0') && isAmbiguous(number);
    if (hasOddDecimals && this.witness && this.witness.decimalCount < 3) {
      return new Flaw(
        `the amount ${quoted(text)} may mark thousands or decimals; mend it, or give --number-format`,
      );
    }
    if (amount.mayBeRounded && decimal.fraction.length - powerOfTen < exponent) {
      return new Flaw(
        `the amount ${quoted(text)} may have lost digits in a spreadsheet; format it as a number`,
      );
    }
    return powerOfTen === 0 ? decimal : shiftDecimal(decimal, powerOfTen);
  }

  /** Asks for the format, if it is in doubt. */
  ask(questions: Questions): void {
    if (this.isDecided || !this.firstAmbiguous) return;
    const { line, text } = this.firstAmbiguous;
    const mark = text.includes(',') ? 'comma' : 'point';
    const doubt = `In ${quoted(text)} on line ${line}, the ${mark} may mark decimals or thousands.`;
    questions.ask(doubt, undefined, () =>
      NUMBER_FORMATS.map((numberFormat) =>
        choice(
          `Like ${EXAMPLES[numberFormat]}`,
          { numberFormat },
          `--number-format ${numberFormat}`,
        ),
      ),
    );
  }

  describe(): string[] {
    if (!this.format) return [];
    return [`Numbers are written like ${EXAMPLES[this.format]}, ${this.grounds()}.`];
  }

  private disagreement(text: string): Flaw {
    const example = EXAMPLES[this.format ?? 'decimal-point'];
    return new Flaw(`the amount ${quoted(text)} is not written like ${example}, ${this.grounds()}`);
  }

  private grounds(): string {
    if (!this.witness) return 'as the options or the layout say';
    return `as ${quoted(this.witness.text)} on line ${this.witness.line} is`;
  }
}
