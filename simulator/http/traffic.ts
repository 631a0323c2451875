const LOG_LENGTH = 50_000;

export interface LoggedRequest {
  operation: string;
  customer: string | null;
  idempotencyKey: string | null;
  /** Null while it is unanswered, and for good when its connection was reset. */
  status: number | null;
  replayed: boolean;
  receivedAtMs: number;
}

/** Counts every request, and remembers the latest ones. */
export class Traffic {
  readonly totals = {
    requests: 0,
    requestsByOperation: {} as Record<string, number>,
    replays: 0,
    rateLimited: 0,
    mostInFlight: 0,
  };
  #inFlight = 0;
  readonly #ring: LoggedRequest[] = [];

  /** In order of arrival. */
  get log(): LoggedRequest[] {
    const oldest = this.totals.requests % LOG_LENGTH;
    return [...this.#ring.slice(oldest), ...this.#ring.slice(0, oldest)];
  }

  begin(request: LoggedRequest): void {
    const { totals } = this;
    this.#ring[totals.requests++ % LOG_LENGTH] = request;
    totals.requestsByOperation[request.operation] =
      (totals.requestsByOperation[request.operation] ?? 0) + 1;
    totals.mostInFlight = Math.max(totals.mostInFlight, ++this.#inFlight);
  }

  end(request: LoggedRequest): void {
    this.#inFlight--;
    if (request.replayed) this.totals.replays++;
    if (request.status === 429) this.totals.rateLimited++;
  }
}
