import { describe, expect, it } from 'vitest';
import { problemAt, readCsv, refusal } from './sources.js';

/** A file with one row for each amount. */
function readAmounts(amounts: string[], currency = 'usd', options = {}) {
  const rows = amounts.map((amount, index) => `cus_${index},"${amount}",${currency}`);
  return readCsv(['customer,amount,currency', ...rows], options);
}

async function minorUnits(...given: Parameters<typeof readAmounts>) {
  const { rows, causes } = await readAmounts(...given);
  expect(causes).toEqual([]);
  return rows.map((row) => row.amountMinor);
}

describe('mistakes that other billing systems have made', () => {
  it('does not multiply yen by 100', async () => {
    expect(await minorUnits(['500'], 'jpy')).toEqual([500]);
    expect((await readAmounts(['500.50'], 'jpy')).problems).toEqual([problemAt(2, '1 JPY')]);
  });

  it('sends 5 ISK as 500, and refuses UGX', async () => {
    expect(await minorUnits(['5'], 'isk')).toEqual([500]);
    expect((await readAmounts(['5000'], 'ugx')).problems).toEqual([problemAt(2, '100-fold')]);
  });

  it('neither rounds 2.675 nor truncates 19.99', async () => {
    const { bills, problems } = await readAmounts(['2.675', '19.99', '98.9009']);
    expect(bills).toEqual(['cus_1 1999 usd']);
    expect(problems).toEqual([problemAt(2, 'never rounded'), problemAt(4, 'never rounded')]);
  });

  it('reads 19.234,56 whole, and asks about a column of values like 1,234', async () => {
    expect(await minorUnits(['19.234,56'], 'eur')).toEqual([1_923_456]);
    await expect(readAmounts(['1,234', '7'])).rejects.toMatchObject(refusal('--number-format'));
    expect(await minorUnits(['1,234'], 'usd', { numberFormat: 'decimal-point' })).toEqual([
      123_400,
    ]);
  });
});

describe("a column's number format", () => {
  it('is decided by an amount that comes several batches later', async () => {
    const amounts = await minorUnits([...Array(20_000).fill('1.250'), '9,99'], 'eur');
    expect(amounts).toEqual([...Array(20_000).fill(125_000), 999]);
  });

  it('is asked for, rather than hold a long file in memory', async () => {
    const reading = readAmounts([...Array(150_000).fill('1.250'), '9,99'], 'eur');
    await expect(reading).rejects.toMatchObject(refusal('"1.250" on line 2'));
  });

  it('binds every amount', async () => {
    const { problems } = await readAmounts(['49.99', '12,50', '1.250']);
    expect(problems).toEqual([problemAt(3, '"49.99" on line 2'), problemAt(4, 'thousands')]);
  });

  it('may have more decimals than the currency, where they are zeros', async () => {
    expect(await minorUnits(['49.990', '1250.000'])).toEqual([4_999, 125_000]);
  });

  it('is evident for dinars only where commas separate the file', async () => {
    expect(await minorUnits(['1.250'], 'kwd')).toEqual([1_250]);
    const reading = readCsv(['customer;amount;currency', 'cus_A;1.250;kwd']);
    await expect(reading).rejects.toMatchObject(refusal('--number-format'));
  });
});

it.each([
  ['$1,250.00', 'usd', 125_000],
  ['USD 12.5', 'usd', 1_250],
  ['1\u202f250,00\u00a0€', 'eur', 125_000],
  ["CHF 1'250.05", 'chf', 125_005],
  ['Rs.50', 'inr', 5_000],
  ['₹1,23,456.00', 'inr', 12_345_600],
  ['５５００円', 'jpy', 5_500],
  ['$ -', 'usd', 0],
  ['0.10', 'usd', 10],
  ['19.989999999999998', 'usd', 1_999],
  ['1e+05', 'usd', 10_000_000],
  ['5.500E+03', 'jpy', 5_500],
])('reads %s in %s as %i', async (text, currency, amountMinor) => {
  expect(await minorUnits([text], currency)).toEqual([amountMinor]);
});

it.each([
  ['-5.00', 'negative'],
  ['($5.00)', 'negative'],
  ['5.00-', 'negative'],
  ['−5', 'negative'],
  ['5.00 CR', 'not USD'],
  ['€5.00', 'not USD'],
  ['5k', 'not USD'],
  ['USD.50', 'not a number'],
  ['5²', 'not a number'],
  ['5%', 'not a number'],
  ['12 50', 'not a number'],
  ['1.25E+03', 'lost digits'],
  ['1000000.00', 'maximum'],
  ['', 'missing'],
])('refuses %j dollars', async (text, cause) => {
  const { rows, problems } = await readAmounts([text]);
  expect([rows, problems]).toEqual([[], [problemAt(2, cause)]]);
});

describe('currency and unit', () => {
  it('may come from the header, a telling sign or an option', async () => {
    expect((await readCsv(['customer,Amount (EUR)', 'cus_A,5'])).bills).toEqual(['cus_A 500 eur']);
    expect((await readCsv(['customer,amount', 'cus_A,£5'])).bills).toEqual(['cus_A 500 gbp']);
    const { bills } = await readCsv(['customer,amount_cents', 'cus_A,500'], { currency: 'CAD' });
    expect(bills).toEqual(['cus_A 500 cad']);
  });

  it('are never assumed', async () => {
    await expect(readCsv(['customer,amount', 'cus_A,$5'])).rejects.toMatchObject(
      refusal('--currency'),
    );
    const stripeObjects = readCsv(['object,customer,amount_due,currency', 'invoice,cus_A,500,usd']);
    await expect(stripeObjects).rejects.toMatchObject(refusal('--amount-unit'));
    const clash = await readCsv(['customer,amount_eur', 'cus_A,5'], { currency: 'usd' });
    expect(clash.problems).toEqual([problemAt(2, 'not USD')]);
    const cents = await readCsv(['customer,amount_cents,currency', 'cus_A,50000,mga']);
    expect(cents.problems).toEqual([problemAt(2, 'major units')]);
  });
});
