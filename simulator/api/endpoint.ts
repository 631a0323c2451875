import { z } from 'zod';
import type { Account } from '../model/account.js';
import { invalid } from '../model/errors.js';
import type { Answer } from '../model/records.js';
import type { Page } from '../model/table.js';
import { expand } from './expand.js';
import { list, parseParams } from './params.js';

export interface Endpoint {
  /** Such as `payment_intents.confirm`: its name in faults, rate limits and statistics. */
  operation: string;
  /** Such as `POST /v1/payment_intents/:id/confirm`. */
  route: string;
  /** Validates apart from executing, because a key remembers only what began to execute. */
  prepare: (account: Account, pathId: string, rawParams: object) => () => Answer;
}

interface Definition<Shape extends z.ZodRawShape> {
  params: Shape;
  expandable?: readonly string[];
  run: (account: Account, params: z.output<z.ZodObject<Shape>>, pathId: string) => Answer;
}

export function endpoint<Shape extends z.ZodRawShape>(
  operation: string,
  route: string,
  { params, expandable = [], run }: Definition<Shape>,
): Endpoint {
  const schema = z.strictObject({ ...params, expand: list(z.enum(expandable)) }) as z.ZodType<
    z.output<z.ZodObject<Shape>> & { expand?: string[] }
  >;
  return {
    operation,
    route,
    prepare(account, pathId, rawParams) {
      const parsed = parseParams(schema, rawParams);
      if ('starting_after' in rawParams && 'ending_before' in rawParams) {
        throw invalid('You may give only one of starting_after and ending_before.');
      }
      return () => expand(account, run(account, parsed, pathId), parsed.expand ?? []);
    },
  };
}

export function listOf(url: string, page: Page<Answer>): Answer {
  return { object: 'list', url, ...page };
}

/** The same fields, as they are named when expanding a list. */
export function inList(fields: readonly string[]): string[] {
  return fields.map((field) => `data.${field}`);
}
