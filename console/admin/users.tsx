import type { VNode } from 'preact';
import { ROLES, type Role } from '../../core/domain/roles.js';
import {
  type User,
  addUser,
  changeUser,
  createSignInLink,
  listUsers,
  removeUser,
} from '../../core/index.js';
import { readSettings } from '../../core/platform/settings.js';
import { Rejection } from '../error-page.js';
import {
  Choice,
  Confirmation,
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
import { mailsLinks } from '../site.js';
import { ROLE_WORDS } from './roles.js';
import { Rule } from './rule.js';
import { secretView } from './secret.js';

const userPath = (email: string): string => path`/users/${email}`;

function RoleChoice({ chosen }: { chosen: Role }): VNode {
  return (
    <fieldset>
      <legend>Role</legend>
      {ROLES.map((role) => (
        <Choice radio name="role" value={role} checked={role === chosen}>
          <b>{ROLE_WORDS[role].name}.</b> {ROLE_WORDS[role].may}
        </Choice>
      ))}
    </fieldset>
  );
}

async function listPage({ call, query, twoPeople }: Visit): Promise<View> {
  const { items, next } = await listUsers({ ...call, ...paging(query) });
  return {
    title: 'Users',
    body: (
      <>
        <Heading title="Users" lead="Who may sign in, and what each may do." />
        <section>
          <Table
            label="Users"
            items={items}
            columns={[
              { heading: 'E-mail', cell: ({ email }) => <a href={userPath(email)}>{email}</a> },
              { heading: 'Name', cell: ({ name }) => name },
              { heading: 'Role', cell: ({ role }) => ROLE_WORDS[role].name },
              { heading: 'Added', cell: ({ addedAt }) => <Time at={addedAt} dateOnly /> },
            ]}
          />
          <Pager next={next} />
        </section>
        <Rule isOn={twoPeople} />
        <Section title="Add a user">
          <Form action="/users" class="stack">
            <div class="fields">
              <Field label="E-mail address" name="email" type="email" required />
              <Field label="Name (optional)" name="name" />
            </div>
            <RoleChoice chosen="viewer" />
            <div class="actions">
              <button class="primary">Add the user</button>
            </div>
          </Form>
        </Section>
      </>
    ),
  };
}

async function userOf({ call, params }: Visit): Promise<User> {
  let after: string | null | undefined;
  while (after !== null) {
    const { items, next } = await listUsers({ ...call, limit: 1000, after });
    const user = items.find(({ email }) => email === params.email);
    if (user) return user;
    after = next;
  }
  throw new Rejection(404, 'There is no such user. They may have been removed.');
}

async function userPage(visit: Visit): Promise<View> {
  const { email, name, role } = await userOf(visit);
  const here = userPath(email);
  return {
    title: email,
    body: (
      <>
        <Heading kicker="User" title={email}>
          <a class="button" href={`${here}/remove`}>
            Remove
          </a>
        </Heading>
        <Section
          title="Signing in"
          note="A link works once, and signs in whoever opens it. The audit trail shows who made it."
        >
          <Form action={`${here}/link`} class="actions">
            {mailsLinks(readSettings(visit.call.environment)) && (
              <button formaction={`${here}/mail`}>E-mail them a link</button>
            )}
            <button>Show a link to pass on</button>
          </Form>
        </Section>
        <Section title="Name and role">
          <Form action={here} class="stack">
            <Field label="Name" name="name" value={name ?? ''} />
            <RoleChoice chosen={role} />
            <div class="actions">
              <button class="primary">Save</button>
            </div>
          </Form>
        </Section>
      </>
    ),
  };
}

async function removalPage(visit: Visit): Promise<View> {
  const { email } = await userOf(visit);
  const title = `Remove ${email}?`;
  return {
    title,
    body: (
      <>
        <Heading kicker="Users" title={title} />
        <Confirmation
          action={visit.url.pathname}
          button="Remove them"
          danger
          back={userPath(email)}
        >
          <p>
            They are signed out at once, and their links and tokens stop working. What they did
            stays in the audit trail.
          </p>
        </Confirmation>
      </>
    ),
  };
}

function nameAndRole({ form }: Visit): { name?: string; role: Role } {
  const role = ROLES.find((each) => each === form.get('role'));
  if (role === undefined) throw new Rejection(400, 'Choose a role.');
  const name = form.get('name')?.trim();
  return { role, name: name === '' ? undefined : name };
}

export const userRoutes: Route[] = [
  get('/users', 'admin', listPage),
  post('/users', 'admin', async (visit) => {
    const address = visit.form.get('email') ?? '';
    const { email } = await addUser(address, { ...visit.call, ...nameAndRole(visit) });
    return {
      redirect: userPath(email),
      message: `${email} is now a user, and can be sent a link.`,
    };
  }),
  get('/users/:email', 'admin', userPage),
  post('/users/:email', 'admin', async (visit) => {
    const address = visit.params.email ?? '';
    const { email, role } = await changeUser(address, { ...visit.call, ...nameAndRole(visit) });
    const isStillAdmin = email !== visit.user.email || role === 'admin';
    return { redirect: isStillAdmin ? '/users' : '/', message: `${email} has the ${role} role.` };
  }),
  post('/users/:email/link', 'admin', async ({ call, params }) => {
    const { email, url } = await createSignInLink(params.email ?? '', call);
    const advice = `It signs in whoever opens it as ${email}, so give it to nobody else.`;
    return secretView('A link to sign in', advice, url, userPath(email));
  }),
  post('/users/:email/mail', 'admin', async ({ call, params }) => {
    const { email } = await createSignInLink(params.email ?? '', { ...call, send: true });
    return { redirect: userPath(email), message: 'The link has been e-mailed.' };
  }),
  get('/users/:email/remove', 'admin', removalPage),
  post('/users/:email/remove', 'admin', async ({ call, params }) => {
    const { email } = await removeUser(params.email ?? '', call);
    return { redirect: '/users', message: `${email} has been removed.` };
  }),
];
