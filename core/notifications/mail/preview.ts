import { z } from 'zod';
import { type CallOptions, checkOptions } from '../../call.js';
import { readSettings } from '../../platform/settings.js';
import { MESSAGE_KINDS, type MessageKind } from './rules.js';
import { sampleOf } from './samples.js';
import { senderOf } from './smtp.js';
import { BUILT_IN_TEMPLATES, loadTemplates } from './templates.js';
import { isKnownLocale } from './variables.js';

export interface PreviewMailOptions extends CallOptions {
  /** By default, every one. */
  template?: MessageKind;
  /** For money and dates, such as `de` or `en-GB`. */
  locale?: string;
}

export interface MailPreview {
  messages: { template: MessageKind; subject: string; text: string }[];
  /** Where the built-in templates are, to copy from. */
  builtInFolder: string;
}

export function previewMail(options: PreviewMailOptions = {}): Promise<MailPreview> {
  checkOptions(options, {
    template: z.enum(MESSAGE_KINDS),
    locale: z.string().refine(isKnownLocale, 'must be a locale such as de or en-GB'),
  });
  const settings = readSettings(options.environment);
  const render = loadTemplates(settings.BILLONCE_MAIL_TEMPLATES_PATH);
  const from = senderOf(settings.BILLONCE_MAIL_FROM ?? 'Example Ltd');
  const sample = { sender: from.name || from.address, locale: options.locale };
  const messages = (options.template ? [options.template] : MESSAGE_KINDS).map((template) => ({
    template,
    ...render(template, sampleOf(template, sample)),
  }));
  return Promise.resolve({ messages, builtInFolder: BUILT_IN_TEMPLATES });
}
