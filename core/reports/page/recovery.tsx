import type { VNode } from 'preact';
import { formatMoney } from '../../domain/money.js';
import { formatCount, plural } from '../../platform/counts.js';
import type { Overview } from '../overview.js';
import type { RecoveredBy } from '../recovery.js';
import { nameOf } from './figures.js';
import { Section, Table } from './parts.js';

const WAYS: [RecoveredBy, string][] = [
  ['retry', 'By a retry of the same method'],
  ['link', 'By a new method, after a link'],
  ['other', 'Otherwise, such as by authenticating'],
];

export function Recovered({ recovered, noAddress, someWithNoAddress }: Overview): VNode {
  const rows = WAYS.map(([way, name]) => {
    const { bills, totals } = recovered[way];
    const amounts = Object.entries(totals).map(([currency, amountMinor]) =>
      formatMoney({ amountMinor, currency }),
    );
    return [name, formatCount(bills), amounts.join(' + ') || '–'];
  });
  return (
    <Section title="Recovered" note="Paid after a decline, or a wait for the customer.">
      <Table headings={['', 'Bills', 'Amount']} numeric={['Bills', 'Amount']} rows={rows} />
      {noAddress > 0 && (
        <div class="group">
          <h3>No e-mail address: {plural(noAddress, 'customer')}</h3>
          <p class="note">
            They have not paid, and could not be told. Add an address in Stripe, or give them the
            result of <code>billonce link</code>.
            {noAddress > someWithNoAddress.length && ' The CSV and JSON reports mark them all.'}
          </p>
          <Table headings={['Customer']} rows={someWithNoAddress.map((each) => [nameOf(each)])} />
        </div>
      )}
    </Section>
  );
}
