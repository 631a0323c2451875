import { randomUUID } from 'node:crypto';
import type { ComponentChildren, VNode } from 'preact';
import { useId } from 'preact/hooks';
import { usePage } from './context.js';

export const CSRF_FIELD = '_csrf';
export const FORM_ID_FIELD = '_form';

export interface FormProps {
  action: string;
  /** An array repeats its field. */
  hidden?: Record<string, string | string[] | undefined>;
  upload?: boolean;
  class?: string;
  id?: string;
  children?: ComponentChildren;
}

/** The tokens come first, so that an upload is checked before its file is read. */
export function Form({ hidden = {}, upload, children, ...rest }: FormProps): VNode {
  const fields: FormProps['hidden'] = {
    [CSRF_FIELD]: usePage().csrfToken,
    [FORM_ID_FIELD]: randomUUID(),
    ...hidden,
  };
  return (
    <form method="post" enctype={upload ? 'multipart/form-data' : undefined} {...rest}>
      {Object.entries(fields).flatMap(([name, values]) =>
        [values ?? []].flat().map((value) => <input type="hidden" name={name} value={value} />),
      )}
      {children}
    </form>
  );
}

interface FieldProps {
  label: string;
  name: string;
  hint?: string;
  value?: string;
  required?: boolean;
  type?: 'text' | 'email' | 'date' | 'file' | 'search';
  accept?: string;
  /** Makes it a list to choose from. */
  options?: (readonly [value: string, label: string])[];
}

export function Field({ label, hint, options, type, accept, value, ...rest }: FieldProps): VNode {
  const id = useId();
  const control = { id, 'aria-describedby': hint && `${id}-hint`, ...rest };
  const input = { type: (type ?? 'text') as 'text', accept, value, maxlength: 500 };
  return (
    <div class="field">
      <label for={id}>{label}</label>
      {hint && (
        <p class="note" id={`${id}-hint`}>
          {hint}
        </p>
      )}
      {options ? (
        <select {...control}>
          {options.map(([each, text]) => (
            <option value={each} selected={each === value}>
              {text}
            </option>
          ))}
        </select>
      ) : (
        <input {...control} {...input} />
      )}
    </div>
  );
}

interface ChoiceProps {
  name: string;
  value?: string;
  checked?: boolean;
  required?: boolean;
  radio?: boolean;
  children: ComponentChildren;
}

/** A checkbox or a radio button, with its label. */
export function Choice({ radio, children, ...input }: ChoiceProps): VNode {
  return (
    <label class="choice">
      {radio ? <input type="radio" {...input} /> : <input type="checkbox" {...input} />}
      <span>{children}</span>
    </label>
  );
}

interface ConfirmationProps extends Pick<FormProps, 'action' | 'hidden' | 'children'> {
  /** Says what will happen, with its amount: "Refund 20.00 USD". */
  button: string;
  danger?: boolean;
  /** Where "Go back" leads. */
  back: string;
}

/** The last step before an act. Its children show the money, and ask for a reason if one is kept. */
export function Confirmation(props: ConfirmationProps): VNode {
  const { button, danger, back, children, ...form } = props;
  return (
    <section class="confirmation">
      <Form {...form} class="stack">
        {children}
        <div class="actions">
          <button class={danger ? 'danger' : 'primary'}>{button}</button>
          <a class="button" href={back}>
            Go back
          </a>
        </div>
      </Form>
    </section>
  );
}
