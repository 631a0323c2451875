export { billCustomer } from './bill-customer.js';
export { billPage } from './bill-page.js';
export { monthlyBilling } from './monthly-billing.js';
export * from './follow-stripe.js';
export * from './refund-payments.js';
export * from './scheduled-billing.js';
