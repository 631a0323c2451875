import { Field, Form, Heading, Notice } from '../parts/index.js';
import type { View } from '../route.js';

export interface Ways {
  byMail: boolean;
  byProvider: boolean;
}

export function signInView({ byMail, byProvider }: Ways, problem?: string): View {
  return {
    title: 'Sign in',
    status: problem === undefined ? 200 : 401,
    body: (
      <>
        <Heading title="Sign in" />
        {problem && <Notice tone="bad">{problem}</Notice>}
        <section class="stack">
          {byProvider && (
            // A link, since the content security policy lets no form lead to another site.
            <a class="button primary" href="/sign-in/provider">
              Sign in with your work account
            </a>
          )}
          {byMail ? (
            <Form action="/sign-in" class="stack">
              <Field
                label="Your e-mail address"
                hint="There is no password: you get a link that works once."
                name="email"
                type="email"
                required
              />
              <button class={byProvider ? undefined : 'primary'}>E-mail me a link</button>
            </Form>
          ) : (
            <p class={byProvider ? 'note' : undefined}>
              {byProvider ? 'Or ask' : 'There is no password. Ask'} an admin, or whoever runs
              billonce, for a link that signs you in.
            </p>
          )}
        </section>
      </>
    ),
  };
}

export const SENT_VIEW: View = {
  title: 'Check your e-mail',
  body: (
    <>
      <Heading title="Check your e-mail" />
      <section class="stack">
        <p>If that address is a user’s, a link is on its way. It works once, and not for long.</p>
        <a href="/sign-in">Try another address</a>
      </section>
    </>
  ),
};

/** A mail scanner opens every link, so only the button uses this one up. */
export function linkView(code: string, next: string | undefined): View {
  return {
    title: 'Sign in',
    body: (
      <>
        <Heading title="Sign in" />
        <section>
          <Form action="/sign-in/link" class="stack" hidden={{ code, next }}>
            <p>This link works once. Use it in the browser that you want to work in.</p>
            <button class="primary">Sign in</button>
          </Form>
        </section>
      </>
    ),
  };
}
