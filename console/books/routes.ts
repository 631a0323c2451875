import { books, exportBooks } from '../../core/index.js';
import { inBackground, taskRoute } from '../background.js';
import { type Route, get, post } from '../route.js';
import { accountRoutes } from './accounts.js';
import { booksPath, datesFrom } from './dates.js';
import { fileFrom } from './downloads.js';
import { booksPage } from './page.js';

export const routes: Route[] = [
  get('/books', 'viewer', booksPage),

  get('/books/download/:file', 'viewer', ({ call, params, query }) => {
    const { name, ending, contentType, options } = fileFrom(params.file);
    const dates = datesFrom(query);
    const currency = query.get('currency') ?? undefined;
    return {
      filename: `${['books', dates.from, dates.to, name, currency].filter(Boolean).join('-')}.${ending}`,
      contentType: `${contentType}; charset=utf-8`,
      write: (send) =>
        exportBooks(send, { ...call, ...dates, ...options, currency, refresh: false }),
    };
  }),

  post('/books/refresh', 'operator', (visit) => {
    const dates = datesFrom(visit.form);
    return inBackground(
      visit,
      'Reading Stripe',
      async (onProgress) => {
        await books({
          ...visit.call,
          ...dates,
          onProgress: (step) => onProgress(step.replace(/\.$/, '')),
        });
        return { redirect: booksPath('/books', dates), message: 'The books are up to date.' };
      },
      'Books',
    );
  }),
  taskRoute('Books'),

  ...accountRoutes,
];
