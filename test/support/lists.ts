import { onTestFinished, vi } from 'vitest';
import { Splitter } from '../../core/stripe/split-list.js';

/**
 * For a test that counts the calls to a quick Stripe. On a busy machine a page can pass for a slow
 * one, and its list would be split at the cost of a few more calls.
 */
export function keepListsWhole(): void {
  const { split } = Splitter.prototype;
  const spy = vi
    .spyOn(Splitter.prototype, 'split')
    .mockImplementation(function (part, page, others) {
      return split.call(this, part, page, others, 1);
    });
  onTestFinished(() => spy.mockRestore());
}
