import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { randomUUID } from 'node:crypto';
import axe from 'axe-core/axe.min.js';
import { expect, onTestFinished } from 'vitest';
import { csrfToken } from '../../console/read-form.js';
import { startConsole } from '../../console/server.js';
import { addUser, createSignInLink, createToken } from '../../core/index.js';
import { afterFile } from '../support/after-file.js';
import { launchBrowser } from '../support/browser.js';
import { startInstallation } from '../support/installation.js';
import { logger } from '../support/services.js';

/** Text that would run a script, leave an attribute or reorder a line, if a page let it. */
export const HOSTILE = `"'><img src=x onerror=alert(1) data-hostile></textarea>\u202e`;

let browser;

/** One browser serves a whole file. */
function openBrowser() {
  if (browser) return browser;
  const launching = launchBrowser();
  afterFile(async () => {
    browser = undefined;
    await (await launching).close();
  });
  return (browser = launching);
}

/** What went wrong in each page since it was last checked. */
const faultsOf = new WeakMap();

/** An installation with its console. `as` gives a signed-in user, and `stranger` someone who is not. */
export async function startRig({ consoleEnv = {}, ...options } = {}) {
  const installation = await startInstallation(options);
  const environment = { ...installation.environment, ...consoleEnv };
  const { url, app } = await startConsole({ environment, host: '127.0.0.1', port: 0, logger });
  onTestFinished(() => {
    const closed = app.close();
    app.server.closeAllConnections();
    return closed;
  });
  const inside = { environment: { ...environment, BILLONCE_CONSOLE_URL: url } };

  // The first admin's token adds the other users, so that it still works once the rule is on.
  const { email: owner } = await addUser('owner@example.com', { ...inside, role: 'admin' });
  const asOwner = { ...inside, token: (await createToken({ ...inside, email: owner })).secret };
  const linkFor = (email) => createSignInLink(email, asOwner);
  const stranger = () => visitor(app, url);

  async function as(role, email = `${role}@example.com`, name = undefined) {
    const user = await addUser(email, { ...asOwner, role, name });
    const browsing = stranger();
    const { pathname, search } = new URL((await linkFor(email)).url);
    await browsing.submit(await browsing.get(pathname + search), 'Sign in');
    return { ...browsing, user, call: { ...inside, token: browsing.sessionToken() } };
  }

  return { ...installation, url, app, asOwner, linkFor, stranger, as };
}

/** Makes requests as one browser would, cookies and all, but with no browser. */
function visitor(app, url) {
  const cookies = {};

  async function send(method, path, { headers, payload } = {}) {
    const response = await app.inject({
      method,
      url: path,
      payload,
      cookies,
      headers: { host: new URL(url).host, ...headers },
    });
    for (const { name, value } of response.cookies) cookies[name] = value;
    const { location } = response.headers;
    return {
      status: response.statusCode,
      headers: response.headers,
      location,
      html: response.body,
      text: textOf(response.body),
      follow: () => send('GET', location),
    };
  }

  /** Posts just these fields. An array repeats its field, and undefined leaves it out. */
  function postFields(path, fields, headers = {}) {
    const pairs = Object.entries(fields).flatMap(([name, values]) =>
      [values ?? []].flat().map((value) => [name, value]),
    );
    return send('POST', path, {
      payload: new URLSearchParams(pairs).toString(),
      headers: { 'content-type': 'application/x-www-form-urlencoded', origin: url, ...headers },
    });
  }

  const sessionToken = () =>
    Object.entries(cookies).find(([name]) => name.endsWith('-session'))?.[1];

  return {
    cookies,
    send,
    sessionToken,
    get: (path, headers) => send('GET', path, { headers }),
    /** With a good CSRF token and a new form id, unless `fields` has others. */
    post: (path, fields = {}, headers = {}) =>
      postFields(
        path,
        { _csrf: csrfToken(sessionToken() ?? ''), _form: randomUUID(), ...fields },
        headers,
      ),

    /** Presses the button that starts with this text, in a page that was fetched. */
    submit({ html }, button, fields = {}) {
      for (const [form] of html.matchAll(/<form method="post".*?<\/form>/gs)) {
        const pressed = [...form.matchAll(/(<button[^>]*>)(.*?)<\/button>/gs)].find(([, , label]) =>
          textOf(label).startsWith(button),
        )?.[1];
        if (!pressed) continue;
        const sent = {};
        for (const tag of [...form.match(/<input type="hidden"[^>]*>/g), pressed]) {
          const name = attributeOf(tag, 'name');
          if (name) (sent[name] ??= []).push(attributeOf(tag, 'value') ?? '');
        }
        const action = attributeOf(pressed, 'formaction') ?? attributeOf(form, 'action');
        return postFields(action, { ...sent, ...fields });
      }
      throw new Error(`No form has the button "${button}" in: ${textOf(html)}`);
    },

    /** A page of a real browser, with this visitor's cookies. */
    async page(options = {}) {
      const context = await (await openBrowser()).newContext({ baseURL: url, ...options });
      onTestFinished(() => context.close());
      await context.addCookies(
        Object.entries(cookies).map(([name, value]) => ({ name, value, url })),
      );
      const page = await context.newPage();
      const faults = [];
      faultsOf.set(page, faults);
      page.on('dialog', (dialog) => (faults.push('A script ran'), dialog.dismiss()));
      page.on('pageerror', (error) => faults.push(error.message));
      page.on('console', (message) => {
        if (message.text().includes('Content Security Policy')) faults.push(message.text());
      });
      page.on('request', (request) => {
        const isOutside = !request.isNavigationRequest() && !request.url().startsWith(url);
        if (isOutside) faults.push(`Fetched ${request.url()}`);
      });
      return page;
    },
  };
}

const decoded = (text) =>
  text.replaceAll('&lt;', '<').replaceAll('&quot;', '"').replaceAll('&amp;', '&');

function attributeOf(tag, name) {
  const value = new RegExp(` ${name}="([^"]*)"`).exec(tag)?.[1];
  return value && decoded(value);
}

function textOf(html) {
  const spaced = html.replace(/<\/?(a|b|span|time)\b[^>]*>/g, '').replace(/<[^>]*>/g, ' ');
  return decoded(spaced).replace(/\s+/g, ' ').trim();
}

/**
 * The page passes axe, fits a phone, has let no hostile text act, and has asked for nothing from
 * elsewhere. If SCREENSHOTS names a folder, it is pictured there, wide and narrow.
 */
export async function checkPage(page, name) {
  const folder = process.env.SCREENSHOTS;
  if (folder) await mkdir(folder, { recursive: true });
  await page.waitForLoadState();
  for (const width of [390, 1280]) {
    await page.setViewportSize({ width, height: 800 });
    const path = folder && join(folder, `${name}-${width}.png`);
    if (path) await page.screenshot({ path, fullPage: true });
    const used = await page.evaluate(() => document.documentElement.scrollWidth);
    expect(used, `the width of ${name}`).toBeLessThanOrEqual(width);
  }
  await page.evaluate(axe.source);
  const { violations } = await page.evaluate(() =>
    // With `preload`, axe itself would fetch the stylesheet.
    globalThis.axe.run({ resultTypes: ['violations'], preload: false }),
  );
  const found = violations.map(({ id, nodes }) => `${id}: ${nodes.map(({ html }) => html)}`);
  expect(found, `what axe found in ${name}`).toEqual([]);
  expect(await page.locator('[data-hostile]').count(), `hostile markup in ${name}`).toBe(0);
  expect(await page.content()).not.toContain('\u202e');
  expect(faultsOf.get(page).splice(0), `faults in ${name}`).toEqual([]);
}
