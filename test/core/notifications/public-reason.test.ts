import { expect, test } from 'vitest';
import {
  publicBillReason,
  withoutCustomerData,
} from '../../../core/notifications/public-reason.js';

const NO_METHOD = 'the customer has no default payment method';
const UNPAID = 'the payment could not be made';

test.each([
  [null, null],
  [NO_METHOD, NO_METHOD],
  ['insufficient_funds: no retries are left', 'insufficient_funds: no retries are left'],
  ['payment_method_restricted: no retries are left', 'generic_decline: no retries are left'],
  ['the collection window ended; lost_card', 'the collection window ended; generic_decline'],
  ['the collection window ended; INV-7 is also under Ada Ltd', 'the collection window ended'],
  ['resource_missing: pm_1 is attached to cus_other', 'resource_missing'],
  ['It belongs to: cus_other', UNPAID],
  ['cus_other: not this customer', UNPAID],
  ['Invalid email address: ada@example.com', UNPAID],
  ['No vault answered at http://10.0.0.7:8787', UNPAID],
])('of a failed bill, %j is shown as %j', (reason, shown) => {
  expect(publicBillReason('failed', reason)).toBe(shown);
});

test("a dispute's reason is the customer's own claim", () => {
  expect(publicBillReason('disputed', 'fraudulent')).toBe('fraudulent');
});

test("an operator's reason names no customer", () => {
  expect(
    withoutCustomerData('pm_1A of cus_9z (ada@example.com): payment_method_not_available'),
  ).toBe('pm_*** of cus_*** (***): payment_method_not_available');
});
