import type { VNode } from 'preact';
import { DEFAULT_SERIES } from '../../core/domain/run.js';
import {
  OVERRIDES,
  OVERRIDE_NAMES,
  OpenQuestions,
  type Question,
  type Refusal,
  formatCount,
} from '../../core/index.js';
import { redactSecrets } from '../../core/platform/secrets.js';
import { Choice, Field, Form, Heading, Notice, Section } from '../parts/index.js';
import { path } from '../paths.js';
import type { View } from '../route.js';
import {
  OVERRIDE_LABELS,
  type Option,
  PLAN_FIELDS,
  READING_FIELDS,
  inFormWords,
} from './options.js';
import { MAX_UPLOAD_MEGABYTES, type Upload } from './uploads.js';

const PROBLEMS_SHOWN = 100;

interface Filled {
  form: URLSearchParams;
  /** The refusal's text. The fields that it mentions are shown unfolded. */
  mentions?: string;
}

export function uploadPath({ id }: Upload): string {
  return path`/plans/uploads/${id}`;
}

export function newPlanView(): View {
  const form = new URLSearchParams({
    series: DEFAULT_SERIES,
  });
  return {
    title: 'New plan',
    body: (
      <>
        <Heading
          kicker="Plans"
          title="New plan"
          lead="A plan shows what would be charged. It moves no money until it is approved."
        />
        <section>
          <Form action="/plans" upload class="stack">
            <Field
              label="File of invoices"
              hint={`CSV, Excel or JSON, up to ${MAX_UPLOAD_MEGABYTES} MB.`}
              name="file"
              type="file"
              accept=".csv,.tsv,.txt,.xlsx,.xlsm,.json,.jsonl,.ndjson"
              required
            />
            <PlanFields form={form} />
            <Folded form={form} />
            <div class="actions">
              <button class="primary">Make the plan</button>
            </div>
          </Form>
        </section>
      </>
    ),
  };
}

export function refusedView(upload: Upload & { refusal: Refusal }, unanswered = false): View {
  const { refusal, source, form, tries } = upload;
  const questions = refusal instanceof OpenQuestions ? refusal.questions : [];
  const title =
    questions.length > 0 ? 'Some questions about this file' : 'This file cannot be planned yet';
  const mentions = questions.length > 0 ? '' : [refusal.message, ...refusal.problems].join(' ');
  const worded = (text: string): string =>
    inFormWords(redactSecrets(text).replaceAll(source.path, source.name));
  const more = refusal.problems.length - PROBLEMS_SHOWN;
  return {
    title,
    status: unanswered ? 422 : 200,
    body: (
      <>
        <Heading
          kicker="New plan"
          title={title}
          lead={`${source.name} is kept for an hour. Nothing has been charged.`}
        />
        {unanswered && (
          <Notice tone="bad">
            Answer every question. Give a currency as its code, such as USD.
          </Notice>
        )}
        <Form action={uploadPath(upload)} hidden={{ tries: String(tries) }} class="stack">
          {questions.length > 0 ? (
            <Section
              title="How should it be read?"
              note="The answers decide what is charged, so ask if you do not know. They are remembered for this series’ next file with the same columns."
            >
              <div class="stack questions">
                {questions.map((question, index) => (
                  <Asked question={question} index={index} />
                ))}
              </div>
            </Section>
          ) : (
            <section class="stack" aria-label="What is wrong">
              <Notice tone="bad">{worded(refusal.message)}</Notice>
              {refusal.problems.length > 0 && (
                <ul class="problems">
                  {refusal.problems.slice(0, PROBLEMS_SHOWN).map((problem) => (
                    <li>{worded(problem)}</li>
                  ))}
                  {more > 0 && <li>and at least {formatCount(more)} more</li>}
                </ul>
              )}
            </section>
          )}
          <section class="stack" aria-label="Settings">
            <PlanFields form={form} />
            <Folded form={form} mentions={mentions} />
            <div class="actions">
              <button class="primary">
                {questions.length > 0 ? 'Make the plan' : 'Try again'}
              </button>
              <button formaction={`${uploadPath(upload)}/remove`} formnovalidate>
                Upload another file
              </button>
            </div>
          </section>
        </Form>
      </>
    ),
  };
}

function Asked({ question, index }: { question: Question; index: number }): VNode {
  const { text, samples, choices, typed } = question;
  return (
    <fieldset>
      <legend>{inFormWords(text)}</legend>
      {samples.length > 0 && (
        <p class="note">
          It has {samples.map((sample) => `“${redactSecrets(sample).slice(0, 80)}”`).join(', ')}.
        </p>
      )}
      {choices.map(({ label }, choice) => (
        <Choice radio name={`answer-${index}`} value={String(choice)} required={!typed}>
          {label}
        </Choice>
      ))}
      {typed && (
        <Field
          label={choices.length > 0 ? 'Or another currency' : 'Currency code'}
          hint="Such as USD or EUR."
          name={`typed-${index}`}
          required={choices.length === 0}
        />
      )}
      {!typed && choices.length === 0 && (
        <Notice tone="warning">Only a change to the file can settle this.</Notice>
      )}
    </fieldset>
  );
}

function fieldsOf(form: URLSearchParams, fields: [string, Option][]): VNode[] {
  return fields.map(([name, option]) => (
    <Field
      name={name}
      value={form.get(name) ?? ''}
      required={name === 'period'}
      type={name === 'due-by' ? 'date' : 'text'}
      {...option}
    />
  ));
}

function PlanFields({ form }: Filled): VNode {
  const { adjust, ...fields } = PLAN_FIELDS;
  return (
    <>
      <div class="field-grid">{fieldsOf(form, Object.entries(fields))}</div>
      <Choice name="adjust" checked={form.has('adjust')}>
        <b>{adjust.label}.</b> The amounts are invoice totals: charge or refund the difference where
        one was paid at another amount.
      </Choice>
    </>
  );
}

function Folded({ form, mentions = '' }: Filled): VNode {
  const fields = Object.entries(READING_FIELDS);
  const isAtIssue = ([name]: [string, Option]): boolean =>
    Boolean(form.get(name)) || mentions.includes(`--${name}`);
  const lifts = OVERRIDE_NAMES.filter(
    (name) => form.has(name) || mentions.includes(OVERRIDES[name].flag),
  );
  const overrides = (names: typeof lifts): VNode[] =>
    names.map((name) => (
      <Choice name={name} checked={form.has(name)}>
        {OVERRIDE_LABELS[name]}
      </Choice>
    ));
  return (
    <>
      {fields.some(isAtIssue) && (
        <div class="field-grid">{fieldsOf(form, fields.filter(isAtIssue))}</div>
      )}
      {lifts.length > 0 && (
        <fieldset>
          <legend>Only if you are sure. The approver sees what you allowed.</legend>
          {overrides(lifts)}
        </fieldset>
      )}
      <details>
        <summary>How to read the file</summary>
        <div class="stack">
          <div class="field-grid">
            {fieldsOf(
              form,
              fields.filter((field) => !isAtIssue(field)),
            )}
          </div>
          <Choice name="afresh" checked={form.has('afresh')}>
            Ignore the answers that were given for this series before
          </Choice>
        </div>
      </details>
      <details>
        <summary>Lift a safety check</summary>
        <div class="stack">
          <p class="note">These checks catch a wrong file. The approver sees which you lifted.</p>
          {overrides(OVERRIDE_NAMES.filter((name) => !lifts.includes(name)))}
        </div>
      </details>
    </>
  );
}
