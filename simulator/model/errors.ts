import type { Failure } from './records.js';

type Details = Partial<Omit<Failure, 'object' | 'status' | 'message'>>;

export function failure(status: number, message: string, details: Details = {}): Failure {
  return { object: 'error', status, type: 'invalid_request_error', message, ...details };
}

/** Ends an operation with one of Stripe's error answers. */
export class ApiError extends Error {
  constructor(readonly failure: Failure) {
    super(failure.message);
  }
}

export function invalid(message: string, details?: Details): ApiError {
  return new ApiError(failure(400, message, details));
}

/** An id in the path that names nothing is a 404; one in a parameter is a 400. */
export function missing(noun: string, id: string, param = 'id'): ApiError {
  const details = { code: 'resource_missing', param } as const;
  return new ApiError(failure(param === 'id' ? 404 : 400, `No such ${noun}: '${id}'`, details));
}
