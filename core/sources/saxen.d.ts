// The package has no types. Text and attribute values keep their entities, and errors are thrown.
declare module 'saxen' {
  export class Parser {
    on(
      event: 'openTag',
      hook: (
        tag: string,
        attributes: () => Record<string, string>,
        decode: unknown,
        isEmpty: boolean,
      ) => void,
    ): void;
    on(event: 'closeTag' | 'text', hook: (text: string) => void): void;
    on(event: 'warn', hook: (warning: Error) => void): void;
    parse(xml: string): void;
  }
}
