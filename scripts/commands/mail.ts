import { Command } from 'commander';
import { type MessageKind, previewMail } from '../../core/index.js';
import { print, printJson } from '../output/terminal.js';

export const command = new Command('mail');

command
  .command('preview', { isDefault: true })
  .description('Show each template with made-up bills; sends nothing')
  .argument('[template]', 'only this one, such as declined')
  .option('--locale <locale>', 'for money and dates, such as de or en-GB')
  .option('--json', 'print one JSON document')
  .action(async (template: MessageKind | undefined, flags: { locale?: string; json?: true }) => {
    const preview = await previewMail({ template, locale: flags.locale });
    if (flags.json) {
      printJson(preview);
      return;
    }
    for (const message of preview.messages) {
      print(`${message.template}.liquid`, 'bold');
      for (const line of [`Subject: ${message.subject}`, '', ...message.text.split('\n')])
        print(line);
    }
    print(`To change one, copy it from ${preview.builtInFolder} to BILLONCE_MAIL_TEMPLATES_PATH.`);
  });
