// The parameters that PaymentIntents and legacy charges have in common.
import type { z } from 'zod';
import type { Account } from '../model/account.js';
import { checkAmount } from '../model/amounts.js';
import { BLANK_TERMS } from '../model/charges.js';
import { activeCustomer } from '../model/customers.js';
import { mergeMetadata } from '../model/metadata.js';
import type { Terms } from '../model/records.js';
import { currency, id, integer, metadata, text } from './params.js';

const descriptor = text(22).refine(
  (value) => !value || (/^[ -~\u00a0-\u024f]*$/.test(value) && !/[<>\\'"*]/.test(value)),
  `must be Latin characters, with none of < > \\ ' " *`,
);

export const termChanges = {
  amount: integer.optional(),
  currency: currency.optional(),
  customer: id.optional(),
  description: text(1000),
  metadata,
  receipt_email: text(800).refine((value) => !value || /^\S+@\S+$/.test(value), 'not an address'),
  statement_descriptor: descriptor,
  statement_descriptor_suffix: descriptor,
};
export const newTerms = { ...termChanges, amount: integer, currency };

export function readTerms(
  account: Account,
  params: z.output<z.ZodObject<typeof termChanges>>,
  current = BLANK_TERMS,
): Terms {
  const {
    amount: amountMinor = current.amountMinor,
    currency = current.currency,
    description = current.description,
    receipt_email: receiptEmail = current.receiptEmail,
    statement_descriptor: descriptor = current.descriptor,
    statement_descriptor_suffix: descriptorSuffix = current.descriptorSuffix,
  } = params;
  checkAmount(amountMinor, currency);
  return {
    amountMinor,
    currency,
    customer: params.customer
      ? activeCustomer(account, params.customer, 'customer').id
      : current.customer,
    description,
    metadata: mergeMetadata(current.metadata, params.metadata),
    receiptEmail,
    descriptor,
    descriptorSuffix,
  };
}
