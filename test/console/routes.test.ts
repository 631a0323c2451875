import { randomUUID } from 'node:crypto';
import { access, readFile } from 'node:fs/promises';
import { describe, expect, onTestFinished, test } from 'vitest';
import { csrfToken } from '../../console/read-form.js';
import { get, post } from '../../console/route.js';
import { ROUTES } from '../../console/routes.js';
import { ROLES, hasRole } from '../../core/domain/roles.js';
import { Refusal } from '../../core/index.js';
import { RUN } from '../support/services.js';
import { HOSTILE, startRig } from './rig.js';

const TURNED_AWAY = /This needs the \w+ role/;
/** It ends the session, so it is tried last. */
const IN_ORDER = ROUTES.toSorted(
  (a, b) => Number(a.path === '/sign-out') - Number(b.path === '/sign-out'),
);
const pathOf = ({ path }) =>
  path.replace(/:(\w+)/g, (_, name) => RUN[name] ?? encodeURIComponent(HOSTILE));
const visit = (who, route, ...rest) => who[route.method.toLowerCase()](pathOf(route), ...rest);

test('every route lets in its own role and those above, and nobody else', async () => {
  const rig = await startRig();
  for (const role of ROLES) {
    const who = await rig.as(role);
    for (const route of IN_ORDER) {
      const { status, text, html } = await visit(who, route);
      const name = `${route.method} ${route.path} as ${role}`;
      expect(status === 403 && TURNED_AWAY.test(text), name).toBe(!hasRole({ role }, route.role));
      expect(status, name).toBeLessThan(500);
      expect(html, name).not.toMatch(/<img|\u202e/);
    }
  }
});

test('no route shows or does anything without a session, and no form works without its token', async () => {
  const rig = await startRig();
  const [stranger, admin, other] = [rig.stranger(), await rig.as('admin'), await rig.as('viewer')];
  for (const route of [...ROUTES, get('/no/such/page')]) {
    expect(await visit(stranger, route), route.path).toMatchObject({
      status: 303,
      location: expect.stringMatching(/^\/sign-in/),
      html: '',
    });
    if (route.method === 'GET') continue;
    for (const _csrf of [undefined, csrfToken(other.sessionToken())]) {
      expect((await visit(admin, route, { _csrf })).text, route.path).toContain('has expired');
    }
  }
});

test('a viewer can post nothing but what concerns their own account', () => {
  const open = ROUTES.filter(({ method, role }) => method === 'POST' && role === 'viewer');
  expect(open.filter(({ path }) => !/^\/(account\/|sign-out$)/.test(path))).toEqual([]);
});

/** A console with one more route, and someone who may use it. */
async function startWith(route) {
  ROUTES.push(route);
  onTestFinished(() => void ROUTES.pop());
  const rig = await startRig();
  return { rig, who: await rig.as('operator') };
}

describe('a form', () => {
  test('that is sent twice at once acts once, and both get its answer', async () => {
    let acts = 0;
    const { who } = await startWith(
      post('/act', 'operator', () => ({ redirect: '/account', message: `Act ${++acts}` })),
    );
    const fields = { _form: randomUUID(), amount: '1' };
    const answers = await Promise.all([1, 2, 3].map(() => who.post('/act', fields)));
    expect(answers.map(({ location }) => location)).toEqual(Array(3).fill('/account'));
    expect((await answers[2].follow()).text).toContain('Act 1');
    expect((await who.get('/account')).text).not.toContain('Act 1');
    expect((await who.post('/act', { ...fields, amount: '2' })).status).toBe(409);
    expect((await who.post('/act', { _form: undefined })).status).toBe(400);
    expect(acts).toBe(1);
  });

  test('can be sent again after a refusal, but not after a failure that may have acted', async () => {
    const errors = [new Refusal('Not yet.', [HOSTILE]), new Error('the secret cause')];
    const { who } = await startWith(post('/act', 'operator', () => Promise.reject(errors.shift())));
    const send = who.post.bind(undefined, '/act', { _form: randomUUID() });
    expect(await send()).toMatchObject({ status: 422, text: expect.stringContaining('Not yet.') });
    expect(await send()).toMatchObject({
      status: 500,
      text: expect.not.stringContaining('secret'),
    });
    expect((await send()).status).toBe(409);
  });

  test('takes a file up to its limit, and leaves none behind', async () => {
    const seen = [];
    const handle = async ({ file, form }) => {
      seen.push({ ...file, text: await readFile(file.path, 'utf8'), after: form.get('after') });
      return { redirect: '/account' };
    };
    const { rig, who } = await startWith(post('/act', 'operator', handle, { maxUploadBytes: 10 }));
    async function upload(text, _csrf = csrfToken(who.sessionToken())) {
      const body = new FormData();
      body.set('_csrf', _csrf);
      body.set('_form', randomUUID());
      body.set('file', new Blob([text]), '../../bills.csv');
      body.set('after', 'kept');
      const cookie = Object.entries(who.cookies)
        .map((pair) => pair.join('='))
        .join('; ');
      const request = { method: 'POST', body, headers: { cookie }, redirect: 'manual' } as const;
      return (await fetch(`${rig.url}/act`, request)).status;
    }
    expect(await upload('0123456789')).toBe(303);
    expect(await upload('0123456789!')).toBe(413);
    expect(await upload('0', 'forged')).toBe(403);
    expect(seen).toMatchObject([{ name: 'bills.csv', text: '0123456789', after: 'kept' }]);
    await expect(access(seen[0].path)).rejects.toThrow('ENOENT');
  });
});

test('a download that fails part way is cut off, and one that is refused gets an error page', async () => {
  async function* text(fails) {
    yield 'a,b\n';
    await new Promise(setImmediate);
    if (fails) throw new Error('The ledger has gone');
  }
  const { rig, who } = await startWith(
    get('/file/:kind', 'viewer', ({ params: { kind } }) => ({
      filename: 'a"\r\nb.csv',
      contentType: 'text/csv',
      write: (send) =>
        kind === 'refused' ? Promise.reject(new Refusal('No.')) : send(text(kind === 'cut')),
    })),
  );
  expect(await who.get('/file/whole')).toMatchObject({
    html: 'a,b\n',
    headers: { 'content-disposition': 'attachment; filename="a-b.csv"' },
  });
  expect((await who.get('/file/refused')).status).toBe(422);
  const headers = {
    cookie: Object.entries(who.cookies)
      .map((pair) => pair.join('='))
      .join('; '),
  };
  await expect(
    fetch(`${rig.url}/file/cut`, { headers }).then((got) => got.text()),
  ).rejects.toThrow();
});
