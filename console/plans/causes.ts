import type { Cause } from '../../core/index.js';

const SAME_OR_NEW =
  'If it is the same debt, skip it in the run. If it is a new one, reopen it there.';
const RELEASE = 'If it is owed, release it in the run.';

/** Each cause's heading, and what can be done about it from the console. */
export const CAUSES: Record<Cause, [heading: string, advice?: string]> = {
  no_match: [
    'No such customer in Stripe',
    'Correct the row or the customer, and upload the file again.',
  ],
  several_matches: [
    'Several customers match',
    'Tell them apart in Stripe, or give their ids, and upload the file again.',
  ],
  deleted: ['The customer has been deleted', 'Name another customer, and upload the file again.'],
  above_maximum: [
    'Above the most that Stripe takes',
    'Split the invoice, or collect it in another way.',
  ],
  reused_reference: ['The invoice number has been billed before', SAME_OR_NEW],
  other_customer: ['The invoice number belongs to another customer', SAME_OR_NEW],
  drops: [
    'May repeat an earlier invoice',
    'If both are owed, list both and upload the file again. Otherwise skip one in the run.',
  ],
  part_of_group: [
    'Billed earlier together with other invoices',
    'List all of them at that sum, or skip the row in the run.',
  ],
  credit_in_doubt: [
    'Waits for a held credit note',
    'Answer the credit note and upload the file again, or release this to charge it in full.',
  ],
  renamed_credit: [
    'May repeat an earlier credit note',
    'If it is a new one, reopen it in the run. Otherwise list it at what is left, or skip it if nothing is.',
  ],
  credit_was_refunded: [
    'A credit that equals a refund',
    'If it was refunded, skip it in the run. To apply it, reopen it there.',
  ],
  too_late: [
    'Already paid, at another amount',
    'To charge or refund the difference, upload the file again with “Adjust paid invoices”.',
  ],
  not_adjustable: [
    'Cannot be adjusted',
    'Refund the difference, or list it as an invoice of its own.',
  ],
  closed: [
    'Listed at another amount than before',
    'It was skipped or given back. To collect the new amount, approve this plan and then reopen the invoice in the run.',
  ],
  other_run: ['Waits on another run', 'Resume that run, or release or skip the bill there.'],
  earlier_total: [
    'Listed at a total that has since been corrected',
    'The file is probably out of date.',
  ],
  credit_changed: [
    'A credit at another amount',
    'If that is what is left of it, reopen it in the run. Otherwise skip it.',
  ],
  still_closing: ['An earlier bill has yet to end', 'Upload the file again later.'],
  look_alike: ['May have been paid already', RELEASE],
  billed_by_stripe: ['Stripe may collect it too', RELEASE],
  changed_match: ['Matches another customer than before', RELEASE],
  large_amount: ['Far above the customer’s last bill', RELEASE],
  no_method: ['No payment method to use', 'It is charged once the customer saves one.'],
  earlier: ['Still waiting from earlier'],
  paid_but_void: ['Paid, and now void', 'It can be refunded from its run.'],
  stopped: ['No longer collected'],
  ended: [
    'Skipped or given back earlier',
    'No file charges these again. To collect one, reopen it in its run.',
  ],
  elsewhere: ['Left with another run'],
  credited: ['Covered by credit notes'],
  credit_left: ['Credit that is left'],
  below_minimum: ['Too small to charge', 'It is carried to the customer’s next bill.'],
  not_due: ['Not yet due'],
  adjusted: ['To refund'],
};
