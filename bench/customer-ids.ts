/** As long as Stripe's, and in no order: sorted ids would flatter every sort and index. */
export function customerId(index: number): string {
  const scrambled = (Math.imul(index, 0x9e3779b1) >>> 0).toString(36).padStart(7, '0');
  return `cus_${scrambled}Qx7LmNp`;
}
