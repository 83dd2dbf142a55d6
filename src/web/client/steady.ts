/** A click is meant for what the operator saw. A button that has just come or moved takes none until it can have been seen. */

/** Longer than a slow double click. */
const HELD_MS = 700;
/** A button that shifts by less has taken no other's place. */
const NUDGE_PIXELS = 8;

function locate(): Map<Element, DOMRect> {
  return new Map([...document.querySelectorAll('button.acts')].map((each) => [each, each.getBoundingClientRect()]));
}

/** Places are in the window, as a page that gets shorter also scrolls. The keyboard needs none of this: focus follows its button. */
export function holdMovedButtons(): void {
  let places = locate();
  function relocate(): void {
    places = locate();
  }
  function hold(): void {
    const earlier = places;
    relocate();
    if (earlier.size === 0) return;
    for (const [button, { x, y }] of places) {
      const was = earlier.get(button);
      if (was && Math.hypot(x - was.x, y - was.y) < NUDGE_PIXELS) continue;
      button.animate({ pointerEvents: ['none', 'none'], filter: ['opacity(0.4)', 'none'] }, HELD_MS);
    }
  }
  addEventListener('scroll', relocate);
  addEventListener('resize', relocate);
  new MutationObserver(hold).observe(document.body, {
    subtree: true,
    childList: true,
    characterData: true,
    attributeFilter: ['open'],
  });
}
