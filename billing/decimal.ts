/** An exact, unsigned number as two runs of digits. It never passes through a float. */
export interface Decimal {
  whole: string;
  fraction: string;
}

/** Which mark stands before the decimals: `1,250.00` or `1.250,00`. */
export const NUMBER_FORMATS = ['decimal-point', 'decimal-comma'] as const;
export type NumberFormat = (typeof NUMBER_FORMATS)[number];

/** Thousands come in threes under one mark, or in the Indian way: 12,34,567. */
function pattern(decimalMark: string, groupMark: string): RegExp {
  const group = `[${groupMark}'’ \u00a0\u2009\u202f]`;
  const threes = String.raw`[1-9]\d{0,2}(${group})\d{3}(?:\2\d{3})*`;
  const indian = String.raw`[1-9]\d?(?:[${groupMark}]\d\d)+[${groupMark}]\d{3}`;
  return new RegExp(String.raw`^(?=.?\d)(\d*|${threes}|${indian})(?:[${decimalMark}](\d+))?$`);
}

const PATTERNS: Record<NumberFormat, RegExp> = {
  'decimal-point': pattern('.', ','),
  'decimal-comma': pattern(',', '.'),
};

export function parseDecimal(text: string, format: NumberFormat): Decimal | undefined {
  const [, whole, groupMark, fraction = ''] = PATTERNS[format].exec(text) ?? [];
  if (whole === undefined) return undefined;
  const grouped = groupMark !== undefined || whole.length > 7;
  return { whole: grouped ? whole.replace(/\D/g, '') : whole, fraction };
}

/** `1,250` and `1.250` are each one and a quarter in one format, and over a thousand in the other. */
export function isAmbiguous(text: string): boolean {
  return /^[1-9]\d{0,2}[.,]\d{3}$/.test(text);
}

/** A double is good for 15 digits or so. A person's fraction of a cent is far shorter. */
const NOISE_SIGNIFICANT_DIGITS = 14;

/**
 * The number times ten to the power `exponent`, or undefined where that leaves a fraction.
 * What binary arithmetic leaves behind (19.989999999999998) is no fraction.
 */
export function scaleDecimal({ whole, fraction }: Decimal, exponent: number): number | undefined {
  const scaled = Number(whole + fraction.slice(0, exponent).padEnd(exponent, '0'));
  const excess = fraction.slice(exponent);
  if (!/[1-9]/.test(excess)) return scaled;
  const significant = /[1-9](?:\d*[1-9])?/.exec(whole + fraction)?.[0] ?? '';
  if (significant.length < NOISE_SIGNIFICANT_DIGITS) return undefined;
  if (excess.startsWith('000000')) return scaled;
  return excess.startsWith('999999') ? scaled + 1 : undefined;
}
