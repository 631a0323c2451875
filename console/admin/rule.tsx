import type { VNode } from 'preact';
import { setRule } from '../../core/index.js';
import { Rejection } from '../error-page.js';
import { Badge, Confirmation, Field, Heading } from '../parts/index.js';
import { type Route, get, post } from '../route.js';

const MEANING = {
  on: 'Whoever makes a plan, release, refund or schedule ceiling cannot approve it. Any operator can still stop a run alone.',
  off: 'An approver may approve their own plans, releases, refunds and schedule ceilings.',
};

export function Rule({ isOn }: { isOn: boolean }): VNode {
  return (
    <section class="stack" aria-label="The two-person rule">
      <div class="actions">
        <h2>The two-person rule</h2>
        <Badge tone={isOn ? 'good' : undefined}>{isOn ? 'On' : 'Off'}</Badge>
        <a class="button last" href={isOn ? '/rule/off' : '/rule/on'}>
          Turn it {isOn ? 'off' : 'on'}
        </a>
      </div>
      <p>{isOn ? MEANING.on : MEANING.off}</p>
    </section>
  );
}

export const ruleRoutes: Route[] = (['on', 'off'] as const).flatMap((state) => [
  get(`/rule/${state}`, 'admin', ({ url }) => {
    const title = `Turn the two-person rule ${state}?`;
    const isOff = state === 'off';
    return {
      title,
      body: (
        <>
          <Heading kicker="Users" title={title} />
          <Confirmation
            action={url.pathname}
            button={`Turn it ${state}`}
            danger={isOff}
            back="/users"
          >
            <p>{MEANING[state]}</p>
            {!isOff && (
              <p>Programs that bill will then need a personal token: tell whoever runs them.</p>
            )}
            <Field
              label={isOff ? 'Why' : 'Why (optional)'}
              hint="It is kept in the audit trail, with your name."
              name="reason"
              required={isOff}
            />
          </Confirmation>
        </>
      ),
    };
  }),
  post(`/rule/${state}`, 'admin', async ({ call, form }) => {
    const given = form.get('reason')?.trim();
    const reason = given === '' ? undefined : given;
    if (state === 'off' && !reason) throw new Rejection(400, 'Say why the rule is turned off.');
    await setRule({ ...call, twoPeople: state === 'on', reason });
    return { redirect: '/users', message: `The two-person rule is ${state}.` };
  }),
]);
