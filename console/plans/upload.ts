import { currencyProblem } from '../../core/domain/currencies.js';
import {
  type Description,
  OpenQuestions,
  type Question,
  Refusal,
  amend,
  plan,
  recallLayout,
  rememberLayout,
} from '../../core/index.js';
import { Rejection } from '../error-page.js';
import { planPath } from '../paths.js';
import { type Answer, type Redirect, type Route, type Visit, get, post } from '../route.js';
import { inBackground } from '../background.js';
import { planOptionsFrom, readingFrom } from './options.js';
import { newPlanView, refusedView, uploadPath } from './upload-pages.js';
import {
  MAX_UPLOAD_MEGABYTES,
  type Upload,
  awaitAnswers,
  beginTry,
  keepUpload,
  removeUpload,
  uploadOf,
} from './uploads.js';

/** The file is kept only while its owner can still do something about it. */
function tryToPlan(visit: Visit, upload: Upload): Promise<Redirect> {
  beginTry(upload);
  return inBackground(visit, 'Making the plan', async (onProgress) => {
    try {
      const made = await planUpload(visit, upload, onProgress);
      await removeUpload(upload);
      return made;
    } catch (error) {
      if (error instanceof Refusal) {
        awaitAnswers(upload, error);
        return { redirect: uploadPath(upload) };
      }
      await removeUpload(upload);
      throw error;
    }
  });
}

async function planUpload(
  { call }: Visit,
  upload: Upload,
  onProgress: (step: string) => void,
): Promise<Redirect> {
  const { source, form, layout } = upload;
  const options = planOptionsFrom(form);
  const inSeries = { ...call, series: options.series };
  const typed = readingFrom(form);
  // The form's own settings could contradict remembered ones, so they start afresh too.
  const recalled = typed || form.has('afresh') ? undefined : await recallLayout(source, inSeries);
  const base = typed ?? recalled ?? {};
  const reading = layout ? { ...base, layout: amend(base.layout, layout) } : base;

  const { id } = await plan(source, { ...call, ...options, reading, onProgress });
  if (layout || typed || form.has('afresh')) await rememberLayout(source, reading, inSeries);
  const isRecalled = Object.keys(recalled ?? {}).length > 0;
  const message = isRecalled
    ? 'The file was read with the answers given for this series before.'
    : undefined;
  return { redirect: planPath(id), message };
}

function answerTo(
  { choices, typed }: Question,
  index: number,
  form: URLSearchParams,
): Description | undefined {
  const currency = typed && form.get(`typed-${index}`)?.trim().toLowerCase();
  if (currency) return currencyProblem(currency) ? undefined : { currency };
  return choices.find((_, choice) => String(choice) === form.get(`answer-${index}`))?.patch;
}

function tryAgain(visit: Visit): Answer | Promise<Answer> {
  const { form } = visit;
  const upload = uploadOf(visit);
  if (form.get('tries') !== String(upload.tries)) {
    return {
      redirect: uploadPath(upload),
      tone: 'warning',
      message: 'That page was out of date. This is how the file stands.',
    };
  }
  upload.form = form;
  const questions = upload.refusal instanceof OpenQuestions ? upload.refusal.questions : [];
  const answers = questions.flatMap((question, index) => answerTo(question, index, form) ?? []);
  if (answers.length < questions.length) return refusedView(upload, true);
  for (const answer of answers) upload.layout = amend(upload.layout, answer);
  return tryToPlan(visit, upload);
}

export const uploadRoutes: Route[] = [
  get('/plans/new', 'operator', newPlanView),
  post(
    '/plans',
    'operator',
    async (visit) => {
      if (!visit.file) throw new Rejection(400, 'Choose a file of invoices.');
      return tryToPlan(visit, await keepUpload(visit, visit.file));
    },
    { maxUploadBytes: MAX_UPLOAD_MEGABYTES * 1024 * 1024 },
  ),
  get('/plans/uploads/:id', 'operator', (visit) => refusedView(uploadOf(visit))),
  post('/plans/uploads/:id', 'operator', tryAgain),
  post('/plans/uploads/:id/remove', 'operator', async (visit) => {
    await removeUpload(uploadOf(visit));
    return { redirect: '/plans/new' };
  }),
];
