import type { Lab } from './lab.js';

/** One line of the results. Without a target it is there for context. */
export interface Figure {
  measure: string;
  value: string;
  target?: string;
  met?: boolean;
}

export interface Bench {
  /** Temporal runs under qemu, where it manages a few children a second. */
  isEmulated: boolean;
  /** A full-size count, shrunk by `--scale`. */
  sized: (count: number) => number;
  /** Gives `work` servers of its own, and stops them afterwards. */
  inLab: <Result>(work: (lab: Lab) => Promise<Result>) => Promise<Result>;
  report: (...figures: Figure[]) => void;
}

export const format = (value: number, unit = '', digits = 0) =>
  value.toLocaleString('en', { minimumFractionDigits: digits, maximumFractionDigits: digits }) +
  unit;

export function noted(measure: string, value: number, unit = '', digits = 0): Figure {
  return { measure, value: format(value, unit, digits) };
}

export function atLeast(least: number, ...figure: Parameters<typeof noted>): Figure {
  const [, value, unit = ''] = figure;
  return { ...noted(...figure), target: `${least}${unit} or more`, met: value >= least };
}

export function atMost(most: number, ...figure: Parameters<typeof noted>): Figure {
  const [, value, unit = ''] = figure;
  return { ...noted(...figure), target: `${most}${unit} or less`, met: value <= most };
}

export function percentile(values: number[], share: number) {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length * share)];
}
