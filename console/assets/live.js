/* global document, location, fetch, DOMParser, setTimeout */
// Keeps the parts marked `data-live` up to date. Every page works without this.
const EVERY_MS = 3000;

const liveParts = () => [...document.querySelectorAll('[data-live]')];

async function refresh() {
  const response = await fetch(location.href, { redirect: 'manual' });
  if (response.status >= 500) throw new Error('The console is not answering');
  const fresh = new DOMParser().parseFromString(await response.text(), 'text/html');
  for (const part of [...liveParts(), ...document.querySelectorAll('#banners')]) {
    const next = fresh.getElementById(part.id);
    if (next === null) return location.reload();
    // Replacing what has the focus would lose a keyboard user's place.
    if (!part.contains(document.activeElement)) part.replaceChildren(...next.childNodes);
  }
}

async function keepRefreshing() {
  try {
    if (!document.hidden) await refresh();
    document.body.classList.remove('out-of-date');
  } catch {
    document.body.classList.add('out-of-date');
  }
  setTimeout(keepRefreshing, EVERY_MS);
}

// The server acts on a form once. But a double click would also lose the first answer, and with it
// what is given only once, such as a session.
document.addEventListener('click', (event) => {
  if (event.detail > 1 && event.target.closest('button')) event.preventDefault();
});

if (liveParts().length > 0) setTimeout(keepRefreshing, EVERY_MS);
