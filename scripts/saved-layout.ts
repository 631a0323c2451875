import { type Description, type ReadOptions, amend } from '../core/index.js';

/** The options as one layout, and the flags that a layout cannot stand in for. */
export function savedLayout(options: ReadOptions): { layout: Description; flags: string[] } {
  const { currency, numberFormat, dateFormat, amountBelongsToInvoice, match } = options;
  const layout = amend(options.layout, {
    ...filled({ currency, numberFormat, dateFormat }),
    ...(options.columns &&
      Object.values(options.columns).some(Boolean) && { columns: filled(options.columns) }),
  });
  if (amountBelongsToInvoice) layout.amountPer = 'invoice';
  // A layout says how to match by column, so the column must be named.
  const customer = layout.columns?.customer;
  const savesMatch = match !== undefined && typeof customer === 'string';
  if (savesMatch) {
    const by = match.by === 'metadata' ? `metadata:${match.key}` : match.by;
    layout.match = { ...layout.match, [customer]: by };
  }
  // A known layout may have a finer unit, which the option only agrees with.
  const savesUnit = layout.columns?.amount !== undefined;
  if (savesUnit && options.amountUnit) layout.unit ??= options.amountUnit;
  const unsaved = {
    '--match': savesMatch ? undefined : match,
    '--amount-unit': savesUnit ? undefined : options.amountUnit,
    '--amount-per': amountBelongsToInvoice === false || undefined,
    '--format': options.format,
    '--sheet': options.sheet,
    '--encoding': options.encoding,
  };
  return { layout, flags: Object.keys(filled(unsaved)) };
}

function filled<T extends object>(fields: T): Partial<T> {
  const entries = Object.entries(fields).filter(([, value]) => value !== undefined);
  return Object.fromEntries(entries) as Partial<T>;
}
