import { randomUUID } from 'node:crypto';
import { csrfToken } from '../../../console/read-form.js';
import { RUN } from '../../support/services.js';
import { waitUntil } from '../../support/wait.js';

/** Follows redirects, and waits out any page that says that the work goes on. */
export async function settled(user, response) {
  let { location } = response;
  while (location) {
    const path = location;
    response = await waitUntil(async () => {
      const page = await user.get(path);
      return !page.html.includes('id="waiting"') && { ...page, path };
    });
    ({ location } = response);
  }
  return response;
}

/** Sends the form of a new plan, and gives the page that it ends at. */
export async function upload(user, text, { name = 'invoices.csv', ...fields } = {}) {
  const form = new FormData();
  const tokens = { _csrf: csrfToken(user.sessionToken()), _form: randomUUID() };
  for (const field of Object.entries({ ...tokens, ...RUN, ...fields })) form.append(...field);
  form.append('file', new Blob([text]), name);
  const body = new Response(form);
  const response = await user.send('POST', '/plans', {
    headers: { 'content-type': body.headers.get('content-type') },
    payload: Buffer.from(await body.arrayBuffer()),
  });
  return settled(user, response);
}

export async function press(user, page, button, fields) {
  return settled(user, await user.submit(page, button, fields));
}
