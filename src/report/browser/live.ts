import type Morphdom from 'morphdom';

// The page holds the library just before this script.
declare const morphdom: typeof Morphdom.default;

/** No event tells of a new run, or of a worker that has died. */
const POLL_MS = { list: 3000, run: 15_000 };

let stale = false;
let busy = false;

const events = document.querySelector('main')?.dataset.events;
const poll = setInterval(() => void refresh(), events ? POLL_MS.run : POLL_MS.list);
document.addEventListener('visibilitychange', () => void catchUp());
if (events) {
  const source = new EventSource(events);
  for (const name of ['snapshot', 'phase', 'state', 'push', 'terminated'])
    source.addEventListener(name, () => void refresh());
  source.addEventListener('terminated', () => {
    source.close();
    clearInterval(poll);
  });
}

function refresh() {
  stale = true;
  return catchUp();
}

async function catchUp() {
  if (busy) return;
  busy = true;
  while (stale && !document.hidden) {
    const began = performance.now();
    stale = false;
    await update().catch(() => (stale = true));
    // The server shares its machine with the measurements, so a page that is slow to make is asked for less often.
    await new Promise((done) => setTimeout(done, 500 + 5 * (performance.now() - began)));
  }
  busy = false;
}

/** Changes only what differs, which leaves the scroll position, the folds and the filter as the reader has them. */
async function update() {
  const response = await fetch(location.pathname);
  if (!response.ok) return;
  const next = new DOMParser().parseFromString(await response.text(), 'text/html');
  document.title = next.title;
  morphdom(document.body, next.body, {
    onBeforeElUpdated(from, to) {
      if (from instanceof HTMLDetailsElement) to.toggleAttribute('open', from.open);
      return !(from instanceof HTMLInputElement) && !from.isEqualNode(to);
    },
    onBeforeElChildrenUpdated: (from) => from.localName !== 'run-chart',
  });
}
