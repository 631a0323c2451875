import type { ColumnRole } from './roles.js';
import { keywords, mentioning } from './table.js';

// The general words of billing. What one product means by a word belongs in its layout.

/** What a customer column's name says of its values. `any` and `anyId` leave that to the values. */
export const CUSTOMER_NAMES = {
  id: keywords('stripe customer id, stripe customer, stripe id, cus id'),
  metadata: keywords('customer external id, external customer id'),
  email: keywords(
    'email, email address, customer email, contact email, client email, billing email',
  ),
  name: keywords('customer name, contact name, client name, customer full name, account name'),
  any: keywords('customer, client, contact, kunde, cliente, klant'),
  anyId: keywords('customer id, client id, cust id, account id, customer number, customer no'),
  /** Could as well be the name of a product, so it serves only where nothing else does. */
  looseName: keywords('name, company, company name'),
};

export const AMOUNT_NAMES = {
  /** What is left to pay. It outranks an invoice's total. */
  due: keywords(`amount due, due amount, invoice amount due, total due, total due amount,
    total amount due, balance due, open balance, open amount, amount remaining, amount owed, amount outstanding,
    outstanding, outstanding amount, outstanding balance`),
  other: keywords(`amount, amt, total, total amount, invoice total, invoice amount, charge amount,
    amount to charge, balance, betrag, montant, importe, importo, bedrag`),
};

/** Each list is in order of rank: a later set is looked at only if no column is in an earlier one. */
export const OTHER_NAMES: Record<Exclude<ColumnRole, 'customer' | 'amount'>, Set<string>[]> = {
  currency: [
    keywords(`currency, currency code, invoice currency, amount currency, ccy, cur, curr, währung,
      waehrung, devise, moneda, valuta`),
  ],
  reference: [
    keywords('invoice number, invoice no, invoice num, invoice nr, invoice reference, invoice ref'),
    keywords('reference, ref, reference number, reference no, ref no, ref number'),
    keywords('invoice, num, doc number, document number, rechnungsnummer'),
    keywords('invoice id'),
  ],
  description: [keywords('description, desc, beschreibung, memo/description')],
  status: [keywords('status, invoice status, payment status')],
  paymentMethod: [keywords('payment method id'), keywords('payment method')],
  mandate: ['stripe mandate id, stripe mandate', 'mandate id', 'mandate'].map(keywords),
  statementSuffix: [
    keywords('statement descriptor suffix, statement suffix'),
    keywords('statement descriptor'),
  ],
  receiptEmail: [keywords('receipt email, receipt email address')],
  tax: [
    keywords('tax total, total tax, total tax amount, invoice tax, total vat, vat total'),
    keywords('tax amount, taxes amount, vat amount, gst amount'),
    keywords('tax, taxes, sales tax, vat, gst'),
  ],
  issueDate: [
    keywords(`issue date, invoice date, date issued, issued on, issued at, date of issue,
      rechnungsdatum`),
    keywords('date, transaction date'),
  ],
  dueDate: [
    keywords(`due date, date due, due on, due at, payment due date, invoice due date,
      fälligkeitsdatum, fällig am`),
  ],
  sourceId: ['source id', 'invoice id', 'stripe invoice id'].map(keywords),
};

/** Amounts that are the whole invoice's, and so are repeated on each of its lines. */
export const INVOICE_AMOUNT_NAMES = keywords(
  'invoice amount due, invoice total, invoice amount, total due amount',
);
export const LINE_ITEM_NAMES = keywords('line amount, line total, item total, unit amount');
export const PAID_NAMES = keywords(`paid, is paid, amount paid, paid amount, invoice amount paid,
  total paid, amount paid cents, paid at, paid on, paid date, date paid`);
export const TYPE_NAMES = keywords('type, transaction type, document type');

export const YES = keywords('yes, y, true, t, x, paid, ja, oui, sí');
export const NO = keywords('no, n, false, f, unpaid, nein, non, nee');

export const STATUSES = {
  open: keywords(`open, unpaid, not paid, due, overdue, past due, outstanding, pending, sent,
    viewed, issued, finalized, finalised, authorised, authorized, approved, awaiting payment,
    failed, payment due, payment failed, offen, unbezahlt, überfällig, impayé, impayée, en retard,
    pendiente, vencida, openstaand, da pagare`),
  'part paid': keywords('partial, partially paid, partly paid, part paid, teilbezahlt'),
  paid: keywords(`paid, fully paid, paid in full, succeeded, settled, bezahlt, payé, payée, pagada,
    pagado, cobrada, pagata, pagato, betaald, betald, betalt`),
  draft: keywords(`draft, awaiting approval, submitted, entwurf, brouillon, borrador, bozza,
    rascunho`),
  voided: keywords(`void, voided, cancelled, canceled, deleted, storniert, annulé, annulée, anulada,
    annullata, geannuleerd`),
  refunded: keywords('refunded'),
  'written off': keywords('written off, uncollectible, bad debt'),
};

/** A credit note's own words. */
export const CREDIT_STATUSES = {
  open: keywords('unapplied, available'),
  'part paid': keywords('partially applied, partly applied'),
  paid: keywords('applied, fully applied, closed, consumed'),
};

export const TYPES = {
  /** A supplier's credit note is among these: it is not the customer's. */
  other:
    /refund|^(over|pre)?payment$|estimate|quot(e|ation)|proforma|accpay|payable|receipt|(vendor|supplier|purchase)(invoice|bill|credit)|bill(credit|payment)|^payout$|^angebot$|^devis$|^zahlung$|^eingangsrechnung$/,
  credit:
    /credit(note|memo|nota|factuur)|^accreccredit$|gutschrift|^avoir$|nota(de|di)credito|^abono$/,
  invoice: /invoice$|^(inv|charge|sale|debit|rechnung|facture|factura|fattura|factuur)$/,
};

/** Types that may point either way: a bill may be a supplier's, and credit a way to pay. */
export const DOUBTFUL_TYPES = keywords('credit, cr, cn, cm, bill, expense, return, ap');

export const TOTAL_LABELS = keywords(`total, totals, subtotal, grand total, sum, total due,
  total amount, total amount due, total général, sous-total, summe, gesamt, gesamtsumme,
  zwischensumme, totaal, totale, totalt, suma, 合計, 小計, 合计, 总计`);

/** Words by which a column that nothing reads may still bear on the money. */
export const HINTS = {
  currency: mentioning(
    'currenc*, ccy, curr, *wahrung*, wkz, devise, moneda, moeda, divisa, valut*',
  ),
  balance: mentioning(`balance, bal, due, outstanding, remain*, residual, owed, owing,
    unpaid, open, left, to pay, offen*, rest*betrag, *saldo, solde, reste, restant, pendiente,
    residuo, restante, openstaand*, resterende, do zaplaty`),
  pending: mentioning('pending'),
  /** Already counted in an invoice's amount. */
  pricePart: mentioning(
    'tax*, vat, gst, discount*, shipping, sub ?total, net, price, quantity, qty',
  ),
  party: /^(?!.*(invoice|doc)).*\b(customer|cust|client|contact|name|address|city|zip)\b/,
  documentNumber: mentioning('number, no, nr, nro, num, doc*, invoice, voucher'),
  time: mentioning('date, time, at, on, created, updated'),
  otherAmount: mentioning('gross, incl*, inc, with tax, grand, payable, brutto*, ttc, foreign'),
  deduction:
    mentioning(`*paid, pd, payment*, pmts?, adjustments?, rcvd, received, collected, settled, cleared, applied, allocated,
    credit*, refund*, deposit*, prepay*, advance, write off, written off, *zahlt*, *zahlung*,
    gutschrift, haben, payee?, paiement*, regle, reglement*, acompte, avoir, pagad*, pagat*, pago*, cobrad*,
    betaald, betalt, betald, zaplacono`),
  stop: mentioning(`void*, cancel*, deleted, draft, dispute*, uncollect*, forgiven, reversed, closed,
    hold, waived, test, sandbox, do not, self billed, partner billing, auto collect*, auto (charge|pay), autopay, storn*, annul*`),
  go: mentioning(
    'livemode, billable, chargeable, collectible, ^(is )?(open|due|unpaid|posted|published|delivered|finali[sz]ed)$',
  ),
  beforeTax: mentioning('net, netto*, excl*, ex (vat|tax|gst), sub ?total, untaxed, ht'),
  status: mentioning(`*status, statut, stato, situacao, (invoice|payment|workflow) (state|stage),
    estado (de )?(la )?(factura|pago|cobro)`),
  /** In an address these name a region. */
  looseStatus: mentioning('state, stage, estado, etat'),
  direction: mentioning(`direction, sign, dr cr, cr dr, drcr, d c, debit credit, credit debit,
    soll haben*, s h, sens, (doc|document|transaction|txn|trans|entry|move) (type|kind), belegart`),
  type: mentioning('*type, kind, typ, tipo, art, object'),
  payment: mentioning('auth(orization)? code, available on, captured'),
  supplier: mentioning('supplier*, vendor*, payee, creditor*, lieferant*, fournisseur, proveedor'),
  collection: mentioning('collect*, ^billing$, charge (mode|method)'),
  address: mentioning('address*, city, country, zip, postal, postcode, ciudad, pais'),
  unit: mentioning('units?, type, currency, denomination, scale'),
  minor: mentioning('cents, pence, minor units?, ^minor$'),
  multiple: mentioning('micros, thousands, millions, (?<!\\d )000s?, teur, keur'),
  /** Systems that show these mostly keep money in minor units. */
  api: mentioning('fivetran, airbyte, sdc, cents, minor, exponent, precision, decimals, divisor'),
  /** Numbers beside a list that say nothing of its length. */
  notCount: mentioning('per, limit, page size, status, code, version, id, time*, took'),
  otherStatus: mentioning('fulfil*, shipping, shipment, delivery, email, sync, tax, marketing'),
  /** These take the meaning out of another hint, as in `credit_limit` or `days_past_due`. */
  harmless:
    mentioning(`limit, terms?, methods?, id, uuid, number, no, count, days?, card, url, link,
    ref, reference, last, next, previous, lifetime, ytd, rate, percent*, score, email, phone, by,
    attempts?, margin, profit, plan, tier, seats?, tickets?, provider, gateway, symbol, mode,
    payment (type|due date|overdue), zahlungs(art|ziel|bedingung*)`),
  title: mentioning(`payables?, a p, vendors?, suppliers?, creditors, purchases?, unpaid bills,
    paid invoices, payments (received|made|report|list), payouts?, refunds, ^credit notes, quotes,
    estimates, ^payments$, ^subscriptions$, ^transactions$, kreditoren, verbindlichkeiten,
    eingangsrechnungen, fournisseurs, proveedores`),
};

/** Values of a status or direction column that stand in the way of no charge. */
export const HARMLESS_VALUES = keywords(`active, enabled, ok, current, trial, trialing, verified,
  valid, synced, delivered, shipped, fulfilled, taxable, exempt, d, dr, s, soll, receivable`);

/** Matched against an envelope field's path. The first that fits decides. */
export const PAGING = {
  more: mentioning(`has ?more*, more, (next|prev|previous) ?(page*|cursor|offset|token|url|uri|link|href|records|$),
    truncated, incomplete*, continuation*, cursor$,
    after$, page token`),
  'page count': mentioning('total ?pages, page ?count, pages$, last page$'),
  'record count': mentioning(`total ?(count|results|records|items|entries|size|rows|elements),
    count$, (meta|pagination|paging) total$`),
  page: mentioning('(?<!per )page( number| no)?$'),
  offset: mentioning('offset$, skip$'),
};
