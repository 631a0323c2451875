import { expect, test } from 'vitest';
import {
  publicBillReason,
  withoutCustomerData,
} from '../../../core/notifications/public-reason.js';

test('a code that is not listed as public is kept from the customer', () => {
  expect(publicBillReason('failed', { code: 'changed_during_debit' })).toBe(
    'the payment could not be made',
  );
});

test("a dispute's reason is the customer's own claim", () => {
  expect(publicBillReason('disputed', { code: 'disputed', claim: 'fraudulent' })).toBe(
    'fraudulent',
  );
});

test("an operator's reason names no customer", () => {
  expect(
    withoutCustomerData('pm_1A of cus_9z (ada@example.com): payment_method_not_available'),
  ).toBe('pm_*** of cus_*** (***): payment_method_not_available');
});
