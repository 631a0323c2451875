export { billCustomer } from './bill-customer.js';
export { billPage } from './bill-page.js';
export { monthlyBilling } from './monthly-billing.js';
