import { createToken, listTokens, revokeToken, signOut } from '../../core/index.js';
import {
  Empty,
  Field,
  Form,
  Heading,
  Pager,
  Section,
  Table,
  Time,
  paging,
} from '../parts/index.js';
import { path } from '../paths.js';
import { type Route, type View, type Visit, get, post } from '../route.js';
import { ROLE_WORDS } from './roles.js';
import { secretView } from './secret.js';

async function accountPage({ user, call, query }: Visit): Promise<View> {
  const { items, next } = await listTokens({ ...call, ...paging(query) });
  const { name, may } = ROLE_WORDS[user.role];
  return {
    title: 'Your account',
    body: (
      <>
        <Heading kicker="Your account" title={user.email} lead={`${name}. ${may}`} />
        <Section
          title="Personal tokens"
          note="A token lets a program or the command line act as you. You need none to work here."
        >
          {items.length === 0 ? (
            <Empty title="You have no tokens" />
          ) : (
            <Table
              label="Your tokens"
              items={items}
              columns={[
                { heading: 'For', cell: ({ label, id }) => label ?? id },
                { heading: 'Made', cell: ({ createdAt }) => <Time at={createdAt} /> },
                {
                  heading: 'Ends',
                  cell: ({ expiresAt }) => (expiresAt ? <Time at={expiresAt} /> : 'When revoked'),
                },
                {
                  heading: 'Revoke',
                  unlabelled: true,
                  cell: ({ id }) => (
                    <Form action={path`/account/tokens/${id}/revoke`}>
                      <button class="link">Revoke</button>
                    </Form>
                  ),
                },
              ]}
            />
          )}
          <Pager next={next} />
        </Section>
        <Section title="Make a token">
          <Form action="/account/tokens" class="fields">
            <Field label="What it is for" name="label" required />
            <button>Make it</button>
          </Form>
        </Section>
      </>
    ),
  };
}

export const accountRoutes: Route[] = [
  get('/account', 'viewer', accountPage),
  post('/account/tokens', 'viewer', async ({ call, form }) => {
    const { secret } = await createToken({ ...call, label: form.get('label') ?? undefined });
    const advice = 'Whoever has it can do all that you can. Programs read it from BILLONCE_TOKEN.';
    return secretView('Your new token', advice, secret, '/account');
  }),
  post('/account/tokens/:id/revoke', 'viewer', async ({ call, params }) => {
    await revokeToken(params.id ?? '', call);
    return { redirect: '/account', message: 'The token no longer works.' };
  }),
  post('/sign-out', 'viewer', async ({ call }) => {
    await signOut(call);
    return { redirect: '/sign-in' };
  }),
];
