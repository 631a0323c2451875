import { failure } from '../model/errors.js';
import type { Failure } from '../model/records.js';

export interface KeyRules {
  /** As after it is rolled. */
  revoked?: boolean;
  /** Resources such as `refunds`, or operations such as `refunds.create`. */
  denied?: readonly string[];
  /** Its refusals leave the account's id out, which Stripe does not promise to give. */
  hidesAccount?: boolean;
}

/** Few restricted keys are given the permission to read the account. */
const DENIED_TO_RESTRICTED_KEYS = ['account'];

/** Every well-formed key opens the one account, unless it has rules that say otherwise. */
export class ApiKeys {
  rejectAll = false;
  readonly #rules = new Map<string, KeyRules>();

  constructor(private readonly accountId: string) {}

  set(key: string, rules: KeyRules): void {
    this.#rules.set(key, rules);
  }

  refusal(key: string, operation = ''): Failure | undefined {
    const rules = this.#rules.get(key) ?? {};
    if (this.rejectAll || rules.revoked || !/^[sr]k_(test|live)_./.test(key)) {
      return failure(401, 'Invalid API Key provided.');
    }
    const denied = rules.denied ?? (key.startsWith('rk_') ? DENIED_TO_RESTRICTED_KEYS : []);
    if (!denied.some((name) => `${operation}.`.startsWith(`${name}.`))) return undefined;
    const masked = `${key.slice(0, 8)}****${key.slice(-4)}`;
    const where = rules.hidesAccount ? '' : ` on account '${this.accountId}'`;
    return failure(403, `The key '${masked}' lacks the permission for ${operation}${where}.`);
  }
}
