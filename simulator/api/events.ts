import type { Account } from '../model/account.js';
import { DAY_SECONDS } from '../model/clock.js';
import { invalid, missing } from '../model/errors.js';
import type { Event } from '../model/records.js';
import type { PageQuery } from '../model/table.js';
import { endpoint, listOf } from './endpoint.js';
import { id, list, paging } from './params.js';

const RETENTION_SECONDS = 30 * DAY_SECONDS;

function retainedFrom(account: Account): number {
  return account.clock.nowSeconds - RETENTION_SECONDS;
}

function retainedEvent(account: Account, eventId: string, param?: string): Event {
  const event = account.events.get(eventId, param);
  if (event.created < retainedFrom(account)) throw missing('event', eventId, param);
  return event;
}

function withinRetention(account: Account, query: PageQuery): PageQuery {
  for (const param of ['starting_after', 'ending_before'] as const) {
    if (query[param]) retainedEvent(account, query[param], param);
  }
  const gte = Math.max(query.created?.gte ?? 0, retainedFrom(account));
  return { ...query, created: { ...query.created, gte } };
}

function typesLike(account: Account, wildcard: string): string[] {
  const pattern = new RegExp(`^${wildcard.replaceAll('.', '\\.').replace(/\*+/g, '.*')}$`);
  return account.events.keys('type').filter((type) => pattern.test(type));
}

export const eventEndpoints = [
  endpoint('events.retrieve', 'GET /v1/events/:id', {
    params: {},
    run: (account, _, eventId) => retainedEvent(account, eventId),
  }),
  endpoint('events.list', 'GET /v1/events', {
    params: { ...paging, type: id.regex(/^[\w.*]+$/).optional(), types: list(id, 20) },
    run(account, { type, types, ...query }) {
      if (type && types) throw invalid('You may give only one of type and types.');
      const wanted = type ? typesLike(account, type) : types;
      const page = account.events.page(withinRetention(account, query), ['type', wanted]);
      return listOf('/v1/events', page);
    },
  }),
];
