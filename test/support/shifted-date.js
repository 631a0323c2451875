/**
 * Has `Date` run ahead by the offset, until the returned function is called. Vitest's fake stands
 * still or drifts under load, and so would part from the database's clock.
 */
export function shiftDate(offsetMs) {
  const real = Date;
  const now = () => real.now() + offsetMs();
  globalThis.Date = new Proxy(real, {
    construct: (_, given, target) =>
      Reflect.construct(real, given.length ? given : [now()], target),
    get: (_, name) => (name === 'now' ? now : Reflect.get(real, name)),
  });
  return () => void (globalThis.Date = real);
}
