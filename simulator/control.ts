import { Controller } from './controller.js';

export type { PaymentEntry, RefundEntry } from './books.js';
export type { CustomerSeed, MethodSeed } from './population.js';

/** Steers a simulator and reads its books, in this process or another. */
export type SimulatorControl = {
  [Method in keyof Controller]: (
    ...args: Parameters<Controller[Method]>
  ) => Promise<ReturnType<Controller[Method]>>;
};

/** A call is a POST to this path plus the method's name, with a JSON array of arguments. */
export const CONTROL_PATH = '/_simulator/';

export const CONTROL_METHODS = Object.getOwnPropertyNames(Controller.prototype).filter(
  (name) => name !== 'constructor',
);

export function controlThrough(
  call: (method: string, args: unknown[]) => Promise<unknown>,
): SimulatorControl {
  const methods = CONTROL_METHODS.map((name) => [name, (...args: unknown[]) => call(name, args)]);
  return Object.fromEntries(methods) as SimulatorControl;
}

export function connectToSimulator(url: string): SimulatorControl {
  return controlThrough(async (method, args) => {
    const response = await fetch(new URL(CONTROL_PATH + method, url), {
      method: 'POST',
      // JSON would turn an omitted argument into null.
      body: JSON.stringify(args.filter((arg) => arg !== undefined)),
    });
    const { result, error } = (await response.json()) as {
      result?: unknown;
      error?: { message: string };
    };
    if (error) throw new Error(error.message);
    return result;
  });
}
