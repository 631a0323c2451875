import type { ComponentChildren, VNode } from 'preact';
import { renderToString } from 'preact-render-to-string';
import { type Role, hasRole } from '../core/domain/roles.js';
import type { User } from '../core/index.js';
import { inertLines } from '../core/platform/inert-text.js';
import { SCRIPT, STYLESHEET } from './assets.js';
import type { Flash } from './flash.js';
import { Page, type PageContext, usePage } from './parts/context.js';
import { Form, Notice } from './parts/index.js';
import type { View } from './route.js';

const NAVIGATION: { label: string; href: string; role: Role; also?: string }[] = [
  { label: 'Approvals', href: '/', role: 'viewer', also: '/requests' },
  { label: 'Plans', href: '/plans', role: 'viewer' },
  { label: 'Runs', href: '/runs', role: 'viewer' },
  { label: 'Books', href: '/books', role: 'viewer' },
  { label: 'Schedules', href: '/schedules', role: 'viewer' },
  { label: 'Audit', href: '/audit', role: 'viewer' },
  { label: 'Users', href: '/users', role: 'admin', also: '/rule' },
];

const FOOTER = 'Times are in UTC. Amounts are before Stripe’s fees.';

/** What surrounds a view. Someone who has not signed in gets no navigation and no banners. */
export interface Frame extends PageContext {
  user?: User;
  banners?: ComponentChildren;
  flash?: Flash;
}

export function renderPage(
  { title, body, footer = FOOTER }: View,
  { user, banners, flash, ...page }: Frame,
): string {
  const html = renderToString(
    <Page.Provider value={page}>
      <html lang="en">
        <head>
          <meta charset="utf-8" />
          <meta name="viewport" content="width=device-width, initial-scale=1" />
          <title>{`${title} · billonce`}</title>
          <link rel="stylesheet" href={STYLESHEET.path} />
          <script type="module" src={SCRIPT.path} />
        </head>
        <body class={user ? undefined : 'signed-out'}>
          <header class="top">
            {user && (
              <a class="skip" href="#content">
                Skip to the content
              </a>
            )}
            <a class="brand" href="/">
              billonce
            </a>
            {user && <Controls user={user} />}
          </header>
          {banners}
          <main id="content">
            {flash && (
              <div role="status">
                <Notice tone={flash.tone}>{flash.message}</Notice>
              </div>
            )}
            {body}
          </main>
          {user && <footer>{footer}</footer>}
        </body>
      </html>
    </Page.Provider>,
  );
  return `<!doctype html>\n${inertLines(html)}\n`;
}

function Controls({ user }: { user: User }): VNode {
  const { pathname, searchParams } = usePage().url;
  const section = `/${pathname.split('/')[1] ?? ''}`;
  return (
    <>
      <form role="search" aria-label="Customers" action="/search">
        <input
          type="search"
          name="q"
          value={section === '/search' ? (searchParams.get('q') ?? '') : ''}
          aria-label="Find a customer"
          placeholder="Name, e-mail, invoice or id"
          maxlength={200}
        />
        <button>Search</button>
      </form>
      <Form action="/sign-out" class="account">
        <span class="note">
          <a href="/account">{user.name ?? user.email}</a> · {user.role}
        </span>
        <button class="link">Sign out</button>
      </Form>
      <nav aria-label="Main">
        {NAVIGATION.filter(({ role }) => hasRole(user, role)).map(({ label, href, also }) => (
          <a href={href} aria-current={[href, also].includes(section) ? 'page' : undefined}>
            {label}
          </a>
        ))}
      </nav>
    </>
  );
}
