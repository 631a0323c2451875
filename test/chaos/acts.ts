import { rmSync } from 'node:fs';
import { join } from 'node:path';
import type { RunCommand } from '../../core/domain/run.js';
import { Home } from '../../embedded/home.js';
import { signal } from '../../embedded/server-process.js';
import { workflowIdOf } from '../../workflows/messages.js';
import type { Customer } from './customers.js';
import type { Dice } from './dice.js';
import { AMOUNT_STEP, type Invoice, firstAmountOf, newInvoice } from './invoices.js';
import type { Operator } from './operator.js';
import { type Scene, onceItAnswers, pause, query, until } from './scene.js';

/** Long enough for a charge that should not leave to do so. */
const STOPPED_MS = 2000;
const SIGNAL_HEARD_MS = 30_000;
const BILLS_PER_ACT = 4;
/** Customers whose invoices a second file lists too. */
const OVERLAP = 500;

type Act = (operator: Operator, dice: Dice) => Promise<unknown>;

/** What people do to a run, on purpose or by accident. A run left stopped is restarted afterwards. */
export const ACTS = {
  pause: (operator) => stop(operator, 'pause'),
  cancel: (operator) => stop(operator, 'cancel'),
  async revoke(operator) {
    const { scene } = operator;
    await operator.command('revoke');
    // Stripe stamps a request when it reads it, so it first reads what had already reached it.
    await scene.installation.stripe.heldCount();
    scene.revocations.push({ fromMs: Date.now() });
    await pause(scene, STOPPED_MS);
  },
  async 'pause and resume signals'(operator) {
    await sendSignal(operator, 'pause', 'paused');
    await sendSignal(operator, 'resume', 'active');
  },
  'cancel signal': (operator) => sendSignal(operator, 'cancel', 'cancelled'),
  'revoke signal': (operator) => sendSignal(operator, 'revoke', 'revoked'),
  rerun: (operator) => operator.rerun(),
  'two reruns at once': (operator) => Promise.all([operator.rerun(), operator.rerun()]),
  'corrected file': correctFile,
  'further invoices': addInvoices,
  'voided invoices': voidInvoices,
  'another series': (operator, dice) =>
    operator.runElsewhere(untouched(operator.scene, dice).filter(hasReferences).slice(0, OVERLAP)),
  'terminate the run': ({ scene }) => onWorkflow(scene, idOfRun(scene), (run) => run.terminate()),
  'terminate children': terminateChildren,
  'wipe Temporal': wipeTemporal,
  retry: (operator) => operator.command('retry', '--wait=0'),
  skip,
  'skip invoices': skipInvoices,
  refund: (operator, dice) => refund(operator, dice, 'whole'),
  'refund an invoice': (operator, dice) => refund(operator, dice, 'invoice'),
  'partial refund': (operator, dice) => refund(operator, dice, 'part'),
} satisfies Record<string, Act>;

export type ActName = keyof typeof ACTS;

async function stop(operator: Operator, command: RunCommand) {
  await operator.command(command);
  await pause(operator.scene, STOPPED_MS);
}

function idOfRun({ installation, run }: Scene) {
  return workflowIdOf(installation.connections.settings.BILLONCE_TASK_QUEUE, run);
}

async function onWorkflow(scene: Scene, id: string, act: (handle) => Promise<unknown>) {
  const { workflow } = await scene.installation.connections.temporal();
  await onceItAnswers(scene, () =>
    act(workflow.getHandle(id)).catch((error) => {
      if (error.name !== 'WorkflowNotFoundError') throw error;
    }),
  );
}

/** As from the Temporal UI, with nothing committed in the ledger first. */
async function sendSignal(operator: Operator, command: RunCommand, state: string) {
  const { scene } = operator;
  await onWorkflow(scene, idOfRun(scene), (run) => run.signal(command));
  await until(scene, () => scene.state === state, SIGNAL_HEARD_MS);
}

async function terminateChildren({ scene }: Operator, dice: Dice) {
  const { workflowService, options } = await scene.installation.connections.temporal();
  const { executions } = await onceItAnswers(scene, () =>
    workflowService.listWorkflowExecutions({
      namespace: options.namespace,
      query: `ExecutionStatus = 'Running' AND WorkflowType IN ('billPage', 'billCustomer')`,
    }),
  );
  for (const { execution } of dice.shuffled(executions).slice(0, BILLS_PER_ACT)) {
    await onWorkflow(scene, execution.workflowId, (child) => child.terminate());
  }
}

async function wipeTemporal(operator: Operator) {
  const { scene } = operator;
  const { installation } = scene;
  const temporal = await until(scene, () => installation.processOf('temporal'));
  const folder = Home.of(installation.environment).dataFolder('temporal');
  // Frozen first, or the supervisor could restart it on half of its files.
  signal(temporal, 'SIGSTOP');
  const files = ['temporal.db', 'temporal.db-wal', 'temporal.db-shm'];
  for (const file of files) rmSync(join(folder, file), { force: true });
  signal(temporal, 'SIGKILL');
  await until(
    scene,
    () => ![undefined, temporal.pid].includes(installation.processOf('temporal')?.pid),
  );

  await operator.command('resume');
  if ((await query(scene, 'SELECT FROM billonce.refunds WHERE due_at IS NOT NULL')).length === 0)
    return;
  for (const line of operator.refundsAsked) await operator.command('refund', ...line);
}

/** Customers to whom nothing has been done yet, so that each has one thing to be audited for. */
function untouched({ customers }: Scene, dice: Dice) {
  return dice.shuffled(customers.filter(({ excused, isActedOn }) => !excused && !isActedOn));
}

const hasReferences = ({ invoices }: Customer) => invoices[0].reference !== '';
const hasSeveral = ({ invoices }: Customer) => invoices.length > 1;

/** Some customers of any kind, and some who are declined or whose debits are slow. */
function actOnSome(scene: Scene, dice: Dice, suits: (customer: Customer) => boolean = () => true) {
  const customers = untouched(scene, dice).filter(suits);
  const odd = customers.filter(({ kind }) => kind !== 'card');
  const chosen = new Set([
    ...customers.slice(0, BILLS_PER_ACT),
    ...odd.slice(0, BILLS_PER_ACT / 2),
  ]);
  for (const customer of chosen) customer.isActedOn = true;
  return [...chosen];
}

/** From now, only a PaymentIntent that already has the invoice may pay its first amount. */
async function withdrawFirstAmount(scene: Scene, { id, invoices }: Customer, invoice: Invoice) {
  const intents = await scene.installation.stripe.paymentIntents({ customer: id });
  const firstSum = invoices.reduce((sum, each) => sum + firstAmountOf(each), 0);
  if (intents.some(({ status, amount }) => status !== 'canceled' && amount === firstSum)) return;
  invoice.approvals[0].untilMs = Date.now();
}

async function correctFile(operator: Operator, dice: Dice) {
  const chosen = actOnSome(operator.scene, dice);
  for (const [invoice] of chosen.map(({ invoices }) => invoices)) {
    const amountMinor = firstAmountOf(invoice) + AMOUNT_STEP * dice.between(1, 30);
    invoice.approvals.push({ amountMinor, fromMs: Date.now() });
  }
  await operator.saveFile();
  await operator.rerun();
  for (const each of chosen) await withdrawFirstAmount(operator.scene, each, each.invoices[0]);
}

async function addInvoices(operator: Operator, dice: Dice) {
  for (const { invoices } of actOnSome(operator.scene, dice, hasReferences)) {
    invoices.push(newInvoice(`${invoices[0].reference}2`, invoices.length, dice));
  }
  await operator.saveFile();
  await operator.rerun();
}

async function voidInvoices(operator: Operator, dice: Dice) {
  const chosen = actOnSome(operator.scene, dice, hasReferences);
  for (const { invoices } of chosen) Object.assign(invoices[0], { isVoid: true, excused: true });
  await operator.saveFile();
  await operator.rerun();
  for (const each of chosen) await withdrawFirstAmount(operator.scene, each, each.invoices[0]);
}

async function skip(operator: Operator, dice: Dice) {
  const chosen = actOnSome(operator.scene, dice);
  for (const invoice of chosen.flatMap(({ invoices }) => invoices)) invoice.excused = true;
  const ids = chosen.map(({ id }) => id);
  const { bills } = await operator.command('skip', ...ids, '--reason=waived', '--wait=2s');
  for (const { id, invoices } of chosen) {
    if (bills.find(({ customer }) => customer === id).status !== 'skipped') continue;
    for (const invoice of invoices) invoice.skippedAtMs = Date.now();
  }
}

/** The other invoices of each bill are still to be paid. */
async function skipInvoices(operator: Operator, dice: Dice) {
  const chosen = actOnSome(operator.scene, dice, hasSeveral);
  if (chosen.length === 0) return;
  for (const { invoices } of chosen) invoices[0].excused = true;
  const references = chosen.map(({ invoices }) => invoices[0].reference);
  await operator.command('skip', ...references, '--reason=waived', '--wait=2s');
  for (const each of chosen) await withdrawFirstAmount(operator.scene, each, each.invoices[0]);
}

/** Stripe's first answer is lost, and the command is typed twice. */
async function refund(operator: Operator, dice: Dice, extent: 'whole' | 'invoice' | 'part') {
  const { scene } = operator;
  const { stripe } = scene.installation;
  const rows = await query(scene, `SELECT customer FROM billonce.bills WHERE status = 'paid'`);
  const paid = new Set(rows.map(({ customer }) => customer));
  const chosen = untouched(scene, dice)
    .filter(({ id, currency }) => paid.has(id) && (extent !== 'part' || currency !== 'jpy'))
    .filter((customer) => extent !== 'invoice' || hasSeveral(customer))
    .slice(0, extent === 'part' ? 1 : BILLS_PER_ACT);
  if (chosen.length === 0)
    return pause(scene, STOPPED_MS).then(() => refund(operator, dice, extent));

  for (const customer of chosen) {
    const amounts = customer.invoices.map(firstAmountOf);
    const whole = amounts.reduce((sum, amount) => sum + amount);
    customer.refundMinor = { whole, invoice: amounts[0], part: 250 }[extent];
    customer.isActedOn = true;
  }
  const line = [
    ...chosen.map(({ id, invoices }) => (extent === 'invoice' ? invoices[0].reference : id)),
    '--yes',
    ...(extent === 'part' ? ['--amount=2.50'] : []),
  ];
  const kind = dice.pick(['drop_reply', 'error_after', 'error_completed_later'] as const);
  await stripe.addFault({ kind, operation: 'refunds.create' });
  operator.refundsAsked.push(line);
  await Promise.all([operator.command('refund', ...line), operator.command('refund', ...line)]);
}
