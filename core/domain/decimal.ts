/** An exact, unsigned number as two runs of digits. It never passes through a float. */
export interface Decimal {
  whole: string;
  fraction: string;
}

/** Which mark stands before the decimals: `1,250.00` or `1.250,00`. */
export const NUMBER_FORMATS = ['decimal-point', 'decimal-comma'] as const;
export type NumberFormat = (typeof NUMBER_FORMATS)[number];

// Thousands come in threes under one mark or, with a decimal point, in the Indian way: 12,34,567.
const PATTERNS: Record<NumberFormat, RegExp> = {
  'decimal-point':
    /^(?=\.?\d)(\d*|[1-9]\d{0,2}([,'’\s])\d{3}(?:\2\d{3})*|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.(\d+))?$/,
  'decimal-comma': /^(?=,?\d)(\d*|[1-9]\d{0,2}([.'’\s])\d{3}(?:\2\d{3})*)(?:,(\d+))?$/,
};

export function parseDecimal(text: string, format: NumberFormat): Decimal | undefined {
  const [, whole, , fraction = ''] = PATTERNS[format].exec(text) ?? [];
  return whole === undefined ? undefined : { whole: whole.replace(/\D/g, ''), fraction };
}

/** The number times ten to the power `places`, which may be negative. */
export function shiftDecimal({ whole, fraction }: Decimal, places: number): Decimal {
  const point = whole.length + places;
  const digits = (whole + fraction).padEnd(point, '0');
  if (point < 0) return { whole: '', fraction: '0'.repeat(-point) + digits };
  return { whole: digits.slice(0, point), fraction: digits.slice(point) };
}

/** `1,250` and `1.250` are each one and a quarter in one format, and over a thousand in the other. */
export function isAmbiguous(text: string): boolean {
  return /^[1-9]\d{0,2}[.,]\d{3}$/.test(text);
}

/** A double is good for 15 digits or so. A real fraction of a cent has far fewer. */
const NOISE_SIGNIFICANT_DIGITS = 14;

/**
 * The number times ten to the power `exponent`, or undefined where that leaves a fraction.
 * Floating-point error (19.989999999999998) does not count as a fraction.
 */
export function scaleDecimal(decimal: Decimal, exponent: number): number | undefined {
  const { whole, fraction: excess } = shiftDecimal(decimal, exponent);
  const scaled = Number(whole);
  if (!/[1-9]/.test(excess)) return scaled;
  const significant = /[1-9](?:\d*[1-9])?/.exec(whole + excess)?.[0] ?? '';
  if (significant.length < NOISE_SIGNIFICANT_DIGITS) return undefined;
  if (excess.startsWith('000000')) return scaled;
  return excess.startsWith('999999') ? scaled + 1 : undefined;
}
