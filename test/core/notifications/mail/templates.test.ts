import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { previewMail } from '../../../../core/index.js';

function withTemplates(files) {
  const folder = mkdtempSync(join(tmpdir(), 'billonce-templates-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);
  return { BILLONCE_MAIL_TEMPLATES_PATH: folder };
}

test('each built-in template has a subject and the link, in the locale asked for', async () => {
  const { messages } = await previewMail({ environment: {}, locale: 'de' });
  expect(messages).toHaveLength(6);
  for (const { subject, text } of messages) {
    expect(subject).toContain('Example Ltd');
    expect(text).toContain('\nhttps://example.com/link\n');
  }
  expect(messages[0].text).toMatch(/^- INV-1001 \(Hosting\): 1\.250,00\s\$$/m);
});

test('a file replaces its template and no other, as Windows saves it too', async () => {
  const environment = withTemplates({
    'declined.liquid': '\ufeffSubject: Refusé\r\n\r\n{{ bills[0].amount }}\r\n',
    'notes.txt': '{{',
  });
  const { messages } = await previewMail({ environment });
  expect(messages[0]).toEqual({ template: 'declined', subject: 'Refusé', text: '$1,250.00\n' });
  expect(messages[1].text).toContain('INV-1001');
});

test.each([
  ['declined.liquid', 'Subject: Hi\n\n{{ amuont }}', 'undefined variable: amuont'],
  ['declined.liquid', 'Subject: Hi\n\n{% unless link %}{{ x }}{% endunless %}.', 'variable: x'],
  ['declined.liquid', 'Subject: Hi\n\n{% if link %}', 'not closed'],
  ['declined.liquid', "Subject: Hi\n\n{% include 'package.json' %}", 'package.json'],
  ['declined.liquid', 'Hello', 'Subject: …'],
  ['declined.liquid', Buffer.from('Subject: Refusé\n\nHi', 'latin1'), 'not UTF-8'],
  ['decline.liquid', 'Subject: Hi\n\nHi', 'name it one of'],
])('%s with %j is refused', async (name, text, words) => {
  await expect(previewMail({ environment: withTemplates({ [name]: text }) })).rejects.toMatchObject(
    {
      code: 'invalid_settings',
      problems: [expect.stringContaining(words)],
    },
  );
});
