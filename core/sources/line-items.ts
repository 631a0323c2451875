import type { SourceRow } from './types.js';

/** Adds up an invoice's lines where they stand together. Lines that stand apart stay a repeat. */
export class LineItems {
  private open: SourceRow | undefined;

  /** The invoices that are now whole. */
  add(lines: SourceRow[]): SourceRow[] {
    const invoices: SourceRow[] = [];
    for (const line of lines) {
      const { open } = this;
      if (open && line.reference !== null && SHARED.every((key) => open[key] === line[key])) {
        open.amountMinor += line.amountMinor;
        if (line.taxMinor !== null) open.taxMinor = (open.taxMinor ?? 0) + line.taxMinor;
        if (open.description !== line.description) open.description = null;
      } else {
        invoices.push(...this.close());
        this.open = line;
      }
    }
    return invoices;
  }

  close(): SourceRow[] {
    const { open } = this;
    this.open = undefined;
    if (open?.settled) open.amountMinor = Math.max(open.amountMinor, 0);
    return open ? [open] : [];
  }
}

const SHARED = [
  'reference',
  'customer',
  'currency',
  'settled',
  'paymentMethod',
  'mandate',
] as const;
