/*! billing v1.2.3 */
// node_modules/billing/index.js
const failures = {
  amount: "an amount must be a whole number of cents",
  currency: 'the currency is not one that billing knows',
  customer: `there is no customer with the number ${id}`,
  date: "an invoice cannot be dated in the future",
  draft: "only a draft of an invoice can be changed",
  refund: "a refund cannot be larger than its payment",
  tax: "the rate of tax must lie between 0 and 100",
  total: "the lines of the invoice do not add up\n",
};
export const version = "billing/1.2.3", pattern = /["']\/(\d+)/g;
