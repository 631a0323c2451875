import { Heading } from '../parts/index.js';
import type { View } from '../route.js';

/** Shown in answer to the form itself, so that the secret is in no address, cookie or table. */
export function secretView(title: string, advice: string, secret: string, back: string): View {
  return {
    title,
    body: (
      <>
        <Heading title={title} lead="Copy it now: it is not shown again." />
        <section class="stack confirmation">
          <code class="secret">{secret}</code>
          <p>{advice}</p>
          <div class="actions">
            <a class="button" href={back}>
              Done
            </a>
          </div>
        </section>
      </>
    ),
  };
}
