import { z } from 'zod';
import { Refusal, submitOnce } from '../core/index.js';
import { Rejection } from './error-page.js';
import { FORM_ID_FIELD } from './parts/form.js';
import type { Answer, Redirect, Visit } from './route.js';
import { signature } from './sign-in/signature.js';

/** What is stored. With no `answer`, the act failed, perhaps part way. */
interface Outcome {
  digest: string;
  answer?: Redirect;
}

/** Thrown so that nothing is stored, and the form can be sent again. */
class NotDone extends Error {}

/** Acts on a form once. The second of a double click gets the answer of the first. */
export async function once(visit: Visit, act: () => Promise<Answer>): Promise<Answer> {
  const { form, call, url, file } = visit;
  const { data: id } = z.uuid().safeParse(form.get(FORM_ID_FIELD));
  if (id === undefined) throw new Rejection(400, 'This form is incomplete. Load its page again.');
  const digest = signature(call.token, JSON.stringify([url.href, [...form], file?.name]));

  const own: { acting?: Promise<Answer> } = {};
  async function outcomeOfActing(): Promise<Outcome> {
    const [result] = await Promise.allSettled([(own.acting = act())]);
    if (result.status === 'fulfilled') {
      if ('redirect' in result.value) return { digest, answer: result.value };
    } else if (!(result.reason instanceof Refusal || result.reason instanceof Rejection)) {
      return { digest };
    }
    throw new NotDone();
  }
  const stored = await submitOnce(id, outcomeOfActing, call).catch((error: unknown) => {
    // What the act did must be shown, even if it could not be stored.
    if (own.acting === undefined) throw error;
  });
  if (own.acting) return own.acting;
  const outcome = stored as Outcome;
  if (outcome.answer && outcome.digest === digest) return outcome.answer;
  throw new Rejection(
    409,
    'This form has already been sent, so it was not acted on again. Load its page afresh to see how things stand.',
  );
}
