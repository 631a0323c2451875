// What `import ... from 'billonce'` gives. The command line calls the same functions.
import { withCode } from './platform/errors.js';

/** Loads a use case at its first call, so that a stop never waits for Stripe's SDK to load. */
function lazy<Parameters extends unknown[], Result>(
  load: () => Promise<(...parameters: Parameters) => Promise<Result>>,
): (...parameters: Parameters) => Promise<Result> {
  return (...parameters) =>
    load()
      .then((useCase) => useCase(...parameters))
      .catch((error: unknown) => {
        throw withCode(error, 'failed');
      });
}

/** Checks the rows, and freezes what would be charged. It moves no money. */
export const plan = lazy(async () => (await import('./plans/plan.js')).plan);
/** An earlier plan, as it would stand if it were approved now. A superseded one is refused. */
export const readPlan = lazy(async () => (await import('./plans/plan.js')).readPlan);
/** Approves a plan and starts charging. Starting it again charges only what is still owed. */
export const start = lazy(async () => (await import('./plans/start.js')).start);
/** Plans to collect invoices anew that were skipped, given back or held as a known debt. */
export const reopen = lazy(async () => (await import('./plans/plan.js')).reopen);
/** Has a plan's customers with an expired card or no method e-mailed a link, ahead of the run. */
export const remind = lazy(async () => (await import('./plans/remind.js')).remind);
/** Drops a plan that was never approved. */
export const discard = lazy(async () => (await import('./plans/plan.js')).discard);
/** Writes every line of a plan as CSV, JSON or HTML, to a file or to a function that reads the text. */
export const exportPlan = lazy(async () => (await import('./plans/export.js')).exportPlan);
export type { Cause } from './plans/causes.js';
export type { ExportPlanOptions } from './plans/export.js';
export type { Plan, PlanOptions, ReadPlanOptions, ReopenOptions, Rows } from './plans/plan.js';
export type { Reminded } from './plans/remind.js';
export type { StartOptions } from './plans/start.js';
export type { GuardOptions } from './plans/guards.js';
export type { PlanSummary, Stakes } from './plans/plan-summary.js';
export type { Sum } from './plans/sum.js';
export type { EffectTotal, ExpiredCards, StuckBills } from './plans/review.js';
export type { RunTime, RunTimes } from './plans/run-time.js';
export type { Movement } from './plans/movement.js';
export type { WaitingPlan } from './plans/waiting-plans.js';
export type { ColumnRole, Match, ReadOptions, Source } from './sources/types.js';
export type { Description } from './sources/description.js';
export { OpenQuestions, type Question } from './sources/questions.js';

/** Pauses, resumes, cancels or revokes a run. A stop never starts Temporal or a worker. */
export const signal = lazy(async () => (await import('./runs/signal.js')).signal);
/** A run's state, counts and totals. */
export const status = lazy(async () => (await import('./runs/status.js')).status);
/** Waits until every bill has had its first try, or the run stops. Aborting ends only the wait. */
export const wait = lazy(async () => (await import('./runs/status.js')).wait);
/** The runs, latest period first. */
export const listRuns = lazy(async () => (await import('./runs/overview.js')).listRuns);
/** Billing that has no run yet: plans that await approval, and scheduled periods that are late. */
export const pendingWork = lazy(async () => (await import('./runs/overview.js')).pendingWork);
export type { SignalOptions, Signalled } from './runs/signal.js';
export type { WaitOptions } from './runs/status.js';
export type { PendingWork } from './runs/overview.js';
export type { RunStatus } from './runs/run-status.js';
export type { Stall } from './runs/stall.js';
export type { StatusDetails } from './runs/status-details.js';
export type { RunCommand, RunName } from './domain/run.js';
export type { Status as BillStatus } from './domain/statuses.js';

/** Tries declined and waiting bills again now. */
export const retry = lazy(async () => (await import('./collection/use-cases.js')).retry);
/** Marks invoices as paid elsewhere or waived, and takes them out of the vault's grant. */
export const skip = lazy(async () => (await import('./collection/use-cases.js')).skip);
/** What releasing held bills would charge. It moves no money. */
export const previewRelease = lazy(
  async () => (await import('./collection/use-cases.js')).previewRelease,
);
/** Approves the previewed bills, or none if they have changed. */
export const release = lazy(async () => (await import('./collection/use-cases.js')).release);
export type {
  Intervention,
  InterventionOptions,
  ReleasePreview,
  SkipOptions,
} from './collection/use-cases.js';

/** A link at which the customer saves a payment method, which is then tried. It is a credential. */
export const link = lazy(async () => (await import('./recovery/use-cases.js')).link);
/** What the customer's browser needs to finish each payment that their bank wants authenticated. */
export const paymentsToAuthenticate = lazy(
  async () => (await import('./recovery/use-cases.js')).paymentsToAuthenticate,
);
export type { Authentication } from './recovery/authentication.js';
export type { Link } from './recovery/link.js';
export type { BillsLink } from './recovery/link-for-bills.js';

/** What a refund would do. It records what Stripe proves, and moves no money. */
export const previewRefund = lazy(
  async () => (await import('./refunds/use-cases.js')).previewRefund,
);
/** Stops collecting the previewed bills, and approves their refunds. It is safe to repeat. */
export const refund = lazy(async () => (await import('./refunds/use-cases.js')).refund);
/** Waits until each previewed refund has had its first try. Aborting ends only the wait. */
export const waitForRefunds = lazy(
  async () => (await import('./refunds/use-cases.js')).waitForRefunds,
);
/** The counts and totals of a run's refunds. */
export const refundStatus = lazy(async () => (await import('./refunds/use-cases.js')).refundStatus);
/** Once this returns, no refund of the run leaves for Stripe. */
export const stopRefunds = lazy(async () => (await import('./refunds/use-cases.js')).stopRefunds);
/** Gives up these customers' held refunds. */
export const dropHeldRefunds = lazy(
  async () => (await import('./refunds/use-cases.js')).dropHeldRefunds,
);
export type { PreviewRefundOptions, RefundPreview } from './refunds/use-cases.js';
export type { RefundReport } from './refunds/report.js';

/** Compares the ledger, the vault and Stripe, and records what Stripe proves. */
export const reconcile = lazy(async () => (await import('./reconciliation/use-case.js')).reconcile);
/** Writes a run as CSV, JSON or HTML, to a file or to a function that reads the text. */
export const report = lazy(async () => (await import('./reports/write-report.js')).report);
/** A customer's bills, oldest first, each with its timeline. */
export const show = lazy(async () => (await import('./reports/show.js')).show);
export type { OnProgress, ReadCounts } from './stripe/read-progress.js';
export type { ReconcileOptions, Reconciled } from './reconciliation/use-case.js';
export type { ReportOptions } from './reports/write-report.js';
export type { BillStory, ShowOptions } from './reports/show.js';

/** The whole account's fees, refunds, disputes and payouts on some dates, checked against Stripe's balance. */
export const books = lazy(async () => (await import('./accounting/use-cases.js')).books);
/** Writes the books as a journal, CSV, JSON or HTML, to a file or to a function that reads the text. */
export const exportBooks = lazy(
  async () => (await import('./accounting/exports/export-books.js')).exportBooks,
);
/** The names of the accounts that a program's journal posts to. */
export const showAccounts = lazy(
  async () => (await import('./accounting/exports/accounts.js')).showAccounts,
);
/** Renames accounts for later journals, or none if the program cannot take one of the names. */
export const setAccounts = lazy(
  async () => (await import('./accounting/exports/accounts.js')).setAccounts,
);
export type { SetAccountsOptions } from './accounting/exports/accounts.js';
export type { ExportBooksOptions } from './accounting/exports/export-books.js';
export type { AccountRole, Accounts, JournalFormat } from './domain/journals.js';
export type { BooksOptions } from './accounting/use-cases.js';
export type { DateOptions } from './accounting/date-range.js';
export type * from './accounting/types.js';

/** Fills each e-mail template in with made-up bills. It needs no server, and sends nothing. */
export const previewMail = lazy(
  async () => (await import('./notifications/mail/preview.js')).previewMail,
);
export type { MailPreview, PreviewMailOptions } from './notifications/mail/preview.js';
export type { MessageKind } from './notifications/mail/rules.js';

/** The series that have a run, a schedule or settings, each with what it goes by. */
export const listSeries = lazy(async () => (await import('./series/use-cases.js')).listSeries);
/** A series' period length, retry gaps, collection window and guard thresholds. */
export const showSeries = lazy(async () => (await import('./series/use-cases.js')).showSeries);
/** Changes a series' settings for later plans and approvals. Open runs keep theirs. */
export const setSeries = lazy(async () => (await import('./series/use-cases.js')).setSeries);
export type { Series, SetSeriesOptions } from './series/use-cases.js';

/** Checks a source, and bills it every month, week or day. */
export const createSchedule = lazy(
  async () => (await import('./schedules/use-cases.js')).createSchedule,
);
/** The schedules, each with its next billing times and its periods' outcomes. */
export const listSchedules = lazy(
  async () => (await import('./schedules/use-cases.js')).listSchedules,
);
/** Plans no more periods until it is resumed. Runs that have started go on. */
export const pauseSchedule = lazy(
  async () => (await import('./schedules/use-cases.js')).pauseSchedule,
);
/** Bills again from the next billing time. */
export const resumeSchedule = lazy(
  async () => (await import('./schedules/use-cases.js')).resumeSchedule,
);
/** Does now what the schedule does at a billing time, and waits for the period's outcome. */
export const triggerSchedule = lazy(
  async () => (await import('./schedules/use-cases.js')).triggerSchedule,
);
/** Removes the schedule and its ceiling. Plans and runs stay. */
export const deleteSchedule = lazy(
  async () => (await import('./schedules/use-cases.js')).deleteSchedule,
);
export type { ScheduleOptions, TriggerOptions } from './schedules/use-cases.js';
export type { PeriodStatus, ScheduleStatus } from './schedules/status.js';

/** Adds a user. A removed one comes back with none of their tokens. */
export const addUser = lazy(async () => (await import('./users/users.js')).addUser);
/** The users, by address. */
export const listUsers = lazy(async () => (await import('./users/users.js')).listUsers);
/** Changes a user's role or name. The last admin stays one. */
export const changeUser = lazy(async () => (await import('./users/users.js')).changeUser);
/** Removes a user, and ends their sessions, tokens and links. */
export const removeUser = lazy(async () => (await import('./users/users.js')).removeUser);
/** The token's user, or null with no token. */
export const currentUser = lazy(async () => (await import('./users/users.js')).currentUser);
/** Makes a personal token. Only this result holds its secret. */
export const createToken = lazy(async () => (await import('./users/tokens.js')).createToken);
/** A user's personal tokens, oldest first. */
export const listTokens = lazy(async () => (await import('./users/tokens.js')).listTokens);
/** Ends a personal token, by its id. */
export const revokeToken = lazy(async () => (await import('./users/tokens.js')).revokeToken);
/** Makes a link that signs a user in to the console once, and with `send` e-mails it. */
export const createSignInLink = lazy(
  async () => (await import('./users/sign-in-links.js')).createSignInLink,
);
/** Who did what, newest first. */
export const auditTrail = lazy(async () => (await import('./users/audit-trail.js')).auditTrail);
export type { Role } from './domain/roles.js';
export type { AuditEvent } from './users/audit-trail.js';
export type { Credential } from './users/credentials.js';
export type { User } from './users/queries.js';
export type { SignInLink } from './users/sign-in-links.js';
export type { TokenOptions } from './users/tokens.js';
export type { UserOptions } from './users/users.js';

/** Whether the two-person rule is on. */
export const showRule = lazy(async () => (await import('./approvals/rule.js')).showRule);
/** Turns the two-person rule on or off. Each change stays in the audit trail. */
export const setRule = lazy(async () => (await import('./approvals/rule.js')).setRule);
/** Who made, approved or rejected a plan, and whether the caller may approve it. */
export const planApproval = lazy(async () => (await import('./approvals/plans.js')).planApproval);
/** Rejects a plan, which can then never be approved. */
export const rejectPlan = lazy(async () => (await import('./approvals/plans.js')).rejectPlan);
/** The releases, refunds and ceilings that needed an approver, newest first. */
export const listRequests = lazy(async () => (await import('./approvals/waiting.js')).listRequests);
/** A request, with the preview that it was made from. */
export const showRequest = lazy(async () => (await import('./approvals/waiting.js')).showRequest);
/** Does what a request shows, once, or refuses it as stale. */
export const approveRequest = lazy(
  async () => (await import('./approvals/approve-request.js')).approveRequest,
);
/** Rejects a request. Its maker may, to withdraw it. */
export const rejectRequest = lazy(
  async () => (await import('./approvals/waiting.js')).rejectRequest,
);
export type { PlanApproval, RejectOptions } from './approvals/plans.js';
export type { ApprovalRequest, Proposal, RequestStatus, Requested } from './approvals/requests.js';
export type { Rule, SetRuleOptions } from './approvals/rule.js';
export type { ListRequestsOptions } from './approvals/waiting.js';

/** Makes a vault key for a Stripe client. Only this result holds its secret. */
export const mintKey = lazy(async () => (await import('./operations/keys.js')).mintKey);
/** The vault's keys, newest first. */
export const listKeys = lazy(async () => (await import('./operations/keys.js')).listKeys);
/** A key's limits and what it has spent. */
export const showKey = lazy(async () => (await import('./operations/keys.js')).showKey);
/** Once this returns, no new request leaves for Stripe under the key. */
export const revokeKey = lazy(async () => (await import('./operations/keys.js')).revokeKey);
/** The requests that the vault was sent, newest first. */
export const listAudit = lazy(async () => (await import('./operations/keys.js')).listAudit);
/** Upgrades the database schemas, and names what it applied to each. */
export const migrate = lazy(async () => (await import('./operations/migrate.js')).migrate);
/** Checks the installation as it is. It starts no service and changes nothing. */
export const doctor = lazy(async () => (await import('./doctor/doctor.js')).doctor);
export type { AuditOptions, MintOptions } from './operations/keys.js';
export type { Finding } from './doctor/examination.js';

export type { ActorOptions, CallOptions, Customers, Page, PageOptions, Run } from './call.js';
export type { ReasonCode } from './domain/reasons.js';
export { Refusal, type RefusalCode } from './platform/errors.js';

/** @internal */
export const listPlans = lazy(async () => (await import('./plans/plan-states.js')).listPlans);
/** @internal */
export const showPlan = lazy(async () => (await import('./plans/plan-states.js')).showPlan);
/** @internal */
export const findPlanLines = lazy(
  async () => (await import('./plans/find-lines.js')).findPlanLines,
);
/** @internal */
export const listPlanBills = lazy(
  async () => (await import('./plans/find-lines.js')).listPlanBills,
);
/** @internal */
export const customerNames = lazy(async () => (await import('./approvals/names.js')).customerNames);
/** @internal */
export const recallLayout = lazy(
  async () => (await import('./plans/series-layouts.js')).recallLayout,
);
/** @internal */
export const rememberLayout = lazy(
  async () => (await import('./plans/series-layouts.js')).rememberLayout,
);
/** @internal */
export type { ListedPlan, PlanState, ShownPlan } from './plans/plan-states.js';
/** @internal */
export type { FoundLine, ListedPlanBill } from './plans/find-lines.js';
/** @internal */
export const scanSource = lazy(async () => (await import('./plans/look-at-source.js')).scanSource);
/** @internal */
export const readColumns = lazy(
  async () => (await import('./plans/look-at-source.js')).readColumns,
);
/** @internal */
export const sampleOfSchedule = lazy(
  async () => (await import('./schedules/use-cases.js')).sampleOfSchedule,
);
/** @internal */
export const signIn = lazy(async () => (await import('./users/sessions.js')).signIn);
/** @internal */
export const signInWithIdentity = lazy(
  async () => (await import('./users/sessions.js')).signInWithIdentity,
);
/** @internal */
export const signOut = lazy(async () => (await import('./users/sessions.js')).signOut);
/** @internal */
export const requestSignInLink = lazy(
  async () => (await import('./users/sign-in-links.js')).requestSignInLink,
);
/** @internal */
export const readSession = lazy(async () => (await import('./users/sessions.js')).readSession);
/** @internal */
export const submitOnce = lazy(async () => (await import('./users/sessions.js')).submitOnce);
/** @internal */
export const listRunTotals = lazy(
  async () => (await import('./reports/run-progress.js')).listRunTotals,
);
/** @internal */
export const readRunProgress = lazy(
  async () => (await import('./reports/run-progress.js')).readRunProgress,
);
/** @internal */
export type { RunProgress, RunTotals } from './reports/run-progress.js';
/** @internal */
export const readRunOverview = lazy(
  async () => (await import('./reports/run-overview.js')).readRunOverview,
);
/** @internal */
export type { RunOverview } from './reports/run-overview.js';
/** @internal */
export const listRunBills = lazy(async () => (await import('./reports/run-bills.js')).listRunBills);
/** @internal */
export type { NamedBill } from './reports/run-bills.js';
/** @internal */
export const searchCustomers = lazy(
  async () => (await import('./reports/support.js')).searchCustomers,
);
/** @internal */
export const readCustomer = lazy(async () => (await import('./reports/support.js')).readCustomer);
/** @internal */
export type { CustomerMatch, CustomerMatches } from './reports/support.js';
/** @internal */
export const selectBills = lazy(
  async () => (await import('./collection/selection.js')).selectBills,
);
/** @internal */
export const previewRetry = lazy(
  async () => (await import('./collection/selection.js')).previewRetry,
);
/** @internal */
export const previewSkip = lazy(
  async () => (await import('./collection/selection.js')).previewSkip,
);
/** @internal */
export type { SelectedBill, Selection } from './collection/selection.js';
/** @internal */
export * from './wording.js';
/** @internal */
export const loadReportParts = (): Promise<typeof import('./reports/page/shared.js')> =>
  import('./reports/page/shared.js');
/** @internal */
export type { Identity, NewSession } from './users/sessions.js';
/** @internal */
export const readAlerts = lazy(async () => (await import('./operations/alerts.js')).readAlerts);
/** @internal */
export type { Alerts } from './operations/alerts.js';
