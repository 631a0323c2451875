import { Refusal } from '../platform/errors.js';
import { metadataKey } from './column-names.js';
import { isCustomerId, isEmail } from './customer-column.js';
import type { Layout } from './layout.js';
import { Flaw, type TableRow, UNPRINTABLE, isPlainAscii, quoted, textAt } from './table.js';
import type { Match, SourceRow } from './types.js';

/** Stripe allows 50, and billonce keeps ten for itself. */
const MAX_METADATA_KEYS = 40;
const MAX_METADATA_KEY_LENGTH = 40;
const MAX_METADATA_VALUE_LENGTH = 500;
const MAX_CUSTOMER_LENGTH = 500;

type Field =
  'reference' | 'description' | 'paymentMethod' | 'mandate' | 'statementSuffix' | 'receiptEmail';
type Details = Pick<SourceRow, Field | 'metadata'>;

interface TextRule {
  label: string;
  maxLength: number;
  mayBreakLines?: boolean;
  complaint?: (text: string) => string | false;
}

function roundedAway(text: string): string | false {
  return (
    /^\d[.,]\d+E\+\d+$/.test(text) && 'lost digits in a spreadsheet; format its column as text'
  );
}

function notAnEmail(text: string): string | false {
  return !isEmail(text) && 'is not one e-mail address';
}

const FIELD_RULES: Record<Field, TextRule> = {
  reference: { label: 'reference', maxLength: 200, complaint: roundedAway },
  description: { label: 'description', maxLength: 1_000, mayBreakLines: true },
  paymentMethod: {
    label: 'payment method',
    maxLength: 255,
    complaint: (text) =>
      !/^(pm|card|src|ba)_\w+$/.test(text) &&
      "is not a Stripe id such as pm_123; --payment-method-column none uses each customer's default",
  },
  mandate: {
    label: 'mandate',
    maxLength: 255,
    complaint: (text) =>
      !/^mandate_\w+$/.test(text) &&
      'is not a Stripe id such as mandate_123; --mandate-column none leaves the column unread',
  },
  statementSuffix: {
    label: 'statement suffix',
    maxLength: 22,
    complaint: (text) =>
      (!isPlainAscii(text) || /[<>\\'"*]/.test(text) || !/[a-z]/i.test(text)) &&
      `must be unaccented Latin text with a letter in it, and none of < > \\ ' " *`,
  },
  receiptEmail: { label: 'receipt e-mail', maxLength: 254, complaint: notAnEmail },
};

const CUSTOMER_RULE = { label: 'customer', maxLength: MAX_CUSTOMER_LENGTH };
const CUSTOMER_RULES: Record<Match['by'], TextRule> = {
  id: {
    ...CUSTOMER_RULE,
    complaint: (text) => !isCustomerId(text) && 'is not a Stripe id such as cus_123 (see --match)',
  },
  email: { ...CUSTOMER_RULE, complaint: notAnEmail },
  name: CUSTOMER_RULE,
  metadata: { ...CUSTOMER_RULE, complaint: roundedAway },
};

const METADATA_RULE: TextRule = {
  label: 'metadata value',
  maxLength: MAX_METADATA_VALUE_LENGTH,
  mayBreakLines: true,
};

const SPREADSHEET_ERROR =
  /^#(REF!|N\/A|VALUE!|NAME\?|DIV\/0!|NUM!|NULL!|SPILL!|CALC!|ERROR!|UNCALCULATED!)$/;

function textFlaw(text: string, rule: TextRule): Flaw | undefined {
  const complaint =
    (text.length > rule.maxLength && `is over ${rule.maxLength} characters long`) ||
    (UNPRINTABLE.test(rule.mayBreakLines ? text.replace(/[\t\n\r]/g, '') : text) &&
      'holds a control code or a broken character') ||
    (text === '#VALUE!' && 'is a spreadsheet error, or stands for a list, which cannot be read') ||
    (SPREADSHEET_ERROR.test(text) && 'is a spreadsheet error') ||
    rule.complaint?.(text);
  return complaint ? new Flaw(`the ${rule.label} ${quoted(text)} ${complaint}`) : undefined;
}

export function customerFlaw(customer: string, match: Match): Flaw | undefined {
  if (customer === '') return new Flaw('the customer is missing');
  return textFlaw(customer, CUSTOMER_RULES[match.by]);
}

const SOURCE_ID_RULE: TextRule = { ...FIELD_RULES.reference, label: 'source id' };

export function sourceIdFlaw(sourceId: string): Flaw | undefined {
  return textFlaw(sourceId, SOURCE_ID_RULE);
}

export function referenceFlaw(reference: string): Flaw | undefined {
  return textFlaw(reference, FIELD_RULES.reference);
}

/** A spreadsheet has overwritten it, so an earlier export may have had it whole. */
export function isOverwritten(text: string): boolean {
  return SPREADSHEET_ERROR.test(text) || roundedAway(text) !== false;
}

/** The optional parts of a row, checked against Stripe's limits. Their flaws are added to `flaws`. */
export function readDetails(row: TableRow, layout: Layout, flaws: Flaw[]): Details {
  const read = (column: number | undefined, rule: TextRule): string | null => {
    const text = textAt(row, column);
    if (text === '') return null;
    const flaw = textFlaw(text, rule);
    if (flaw) flaws.push(flaw);
    return text;
  };
  const field = (name: Field): string | null => read(layout.optional[name], FIELD_RULES[name]);
  const metadata: Record<string, string> = {};
  for (const [key, column] of layout.metadata) {
    const value = read(column, METADATA_RULE);
    if (value !== null) metadata[key] = value;
  }
  return {
    reference: field('reference'),
    description: field('description'),
    paymentMethod: field('paymentMethod'),
    mandate: field('mandate'),
    statementSuffix: field('statementSuffix'),
    receiptEmail: field('receiptEmail'),
    metadata,
  };
}

export function metadataColumns(header: readonly string[]): Layout['metadata'] {
  const columns = header.flatMap((name, column): Layout['metadata'] => {
    const key = metadataKey(name);
    return key === undefined ? [] : [[key, column]];
  });
  const keys = columns.map(([key]) => key);
  if (keys.length > MAX_METADATA_KEYS) {
    throw new Refusal(
      `There are ${keys.length} metadata columns. Keep ${MAX_METADATA_KEYS} at most.`,
    );
  }
  const problems = keys.flatMap((key, index) => {
    const complaint =
      ((key === '' || key.length > MAX_METADATA_KEY_LENGTH) &&
        `must be 1 to ${MAX_METADATA_KEY_LENGTH} characters long`) ||
      ((/[[\]]/.test(key) || UNPRINTABLE.test(key)) &&
        'holds a square bracket or a control code') ||
      (/^(billonce_|__proto__$)/i.test(key) && 'is reserved') ||
      (keys.indexOf(key) < index && 'appears twice');
    return complaint ? [`${quoted(key)} ${complaint}`] : [];
  });
  if (problems.length > 0) throw new Refusal('Rename these metadata keys:', problems);
  return columns;
}
