export interface Decline {
  readonly code: string;
  readonly declineCode: string;
  readonly adviceCode?: string;
  readonly networkAdviceCode?: string;
  readonly networkDeclineCode?: string;
  readonly message: string;
  /** Stripe turns the payment down itself, at once, and makes no charge. */
  readonly noCharge?: true;
}

/** What a payment method does when it is charged. */
export interface Behaviour {
  readonly type: 'card' | 'us_bank_account' | 'sepa_debit' | 'acss_debit';
  /** Of a card: Visa unless given. */
  readonly brand?: string;
  /** A card issued in India, which is charged off session only under an e-mandate. */
  readonly needsMandate?: true;
  /** A card declines at once; a bank debit is `processing` first. */
  readonly decline?: Decline;
  readonly refusesToAttach?: true;
  readonly needsAuthentication?: 'always' | 'until_set_up' | 'on_session';
  readonly neverSettles?: true;
  readonly dispute?: 'chargeback' | 'inquiry';
  readonly refund?: 'pending' | 'fails';
}

export function declined(
  declineCode: string,
  adviceCode?: string,
  code = 'card_declined',
): Decline {
  const message = `The payment was declined: ${declineCode.replaceAll('_', ' ')}.`;
  return { code, declineCode, adviceCode, message };
}

function card(traits: Omit<Behaviour, 'type'> = {}): Behaviour {
  return { type: 'card', ...traits };
}

function badCard(...decline: Parameters<typeof declined>): Behaviour {
  return card({ decline: declined(...decline), refusesToAttach: true });
}

function returnedDebit(type: Behaviour['type'], code: string): Behaviour {
  return { type, decline: declined(code, undefined, code) };
}

export const AUTHENTICATION_REQUIRED = declined(
  'authentication_required',
  undefined,
  'authentication_required',
);
export const AUTHENTICATION_NOT_HANDLED = declined('authentication_not_handled');
const AUTHENTICATION_FAILED_CODE = 'payment_intent_authentication_failure';
export const AUTHENTICATION_FAILED = declined(
  AUTHENTICATION_FAILED_CODE,
  undefined,
  AUTHENTICATION_FAILED_CODE,
);
export const ACCOUNT_BLOCKED = declined(
  'bank_account_unusable',
  undefined,
  'bank_account_unusable',
);
const MANDATE_CANCELED_CODE = 'india_recurring_payment_mandate_canceled';
export const MANDATE_CANCELED: Decline = {
  ...declined(MANDATE_CANCELED_CODE, undefined, MANDATE_CANCELED_CODE),
  noCharge: true,
};

const behaviours: Record<string, Behaviour> = {
  pm_card_visa: card(),
  pm_card_mastercard: card({ brand: 'mastercard' }),
  pm_card_chargeDeclined: badCard('generic_decline', 'try_again_later'),
  pm_card_chargeDeclinedInsufficientFunds: badCard('insufficient_funds', 'try_again_later'),
  pm_card_chargeDeclinedLostCard: badCard('lost_card', 'do_not_try_again'),
  pm_card_chargeDeclinedStolenCard: badCard('stolen_card', 'do_not_try_again'),
  pm_card_chargeDeclinedVelocityLimitExceeded: badCard('card_velocity_exceeded'),
  pm_card_chargeDeclinedExpiredCard: badCard('expired_card', 'confirm_card_data', 'expired_card'),
  pm_card_chargeDeclinedIncorrectCvc: badCard('incorrect_cvc', undefined, 'incorrect_cvc'),
  pm_card_chargeDeclinedProcessingError: badCard('processing_error', undefined, 'processing_error'),
  pm_card_chargeCustomerFail: card({ decline: declined('generic_decline', 'try_again_later') }),
  pm_card_radarBlock: card({ decline: declined('fraudulent') }),
  pm_card_authenticationRequired: card({ needsAuthentication: 'always' }),
  pm_card_authenticationRequiredOnSetup: card({ needsAuthentication: 'until_set_up' }),
  pm_card_authenticationRequiredSetupForOffSession: card({ needsAuthentication: 'on_session' }),
  pm_card_createDispute: card({ dispute: 'chargeback' }),
  pm_card_createDisputeInquiry: card({ dispute: 'inquiry' }),
  pm_card_pendingRefund: card({ refund: 'pending' }),
  pm_card_refundFail: card({ refund: 'fails' }),

  pm_usBankAccount_success: { type: 'us_bank_account' },
  pm_usBankAccount_processing: { type: 'us_bank_account', neverSettles: true },
  pm_usBankAccount_dispute: { type: 'us_bank_account', dispute: 'chargeback' },
  pm_usBankAccount_insufficientFunds: returnedDebit('us_bank_account', 'insufficient_funds'),
  pm_usBankAccount_accountClosed: returnedDebit('us_bank_account', 'account_closed'),
  pm_usBankAccount_noAccount: returnedDebit('us_bank_account', 'no_account'),
  pm_usBankAccount_debitNotAuthorized: returnedDebit('us_bank_account', 'debit_not_authorized'),

  pm_sepaDebit_success_de: { type: 'sepa_debit' },
  pm_sepaDebit_successDelayed_de: { type: 'sepa_debit' },
  pm_sepaDebit_disputed_de: { type: 'sepa_debit', dispute: 'chargeback' },
  pm_sepaDebit_failed_de: returnedDebit('sepa_debit', 'payment_intent_payment_attempt_failed'),
  pm_sepaDebit_failedDelayed_de: returnedDebit(
    'sepa_debit',
    'payment_intent_payment_attempt_failed',
  ),
  pm_sepaDebit_insufficientFunds_de: returnedDebit('sepa_debit', 'insufficient_funds'),
};
const behavioursByTestId = new Map(Object.entries(behaviours));

/** Stripe spells its declining cards both with and without the brand. */
export function findBehaviour(testId: string): Behaviour | undefined {
  return behavioursByTestId.get(testId.replace('_visa_charge', '_charge'));
}

/** The test ids of the numbers that a customer can type. */
export const TEST_CARD_NUMBERS = new Map([
  ['4242424242424242', 'pm_card_visa'],
  ['5555555555554444', 'pm_card_mastercard'],
  ['4000000000000002', 'pm_card_chargeDeclined'],
  ['4000000000000341', 'pm_card_chargeCustomerFail'],
  ['4000002760003184', 'pm_card_authenticationRequired'],
  ['4000002500003155', 'pm_card_authenticationRequiredOnSetup'],
]);
