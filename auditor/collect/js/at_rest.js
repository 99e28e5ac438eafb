// Whether this document has scheduled nothing. All worlds draw their IDs from the same counters, so if ours are the
// first, the page has never asked for a timer or a callback.
() => {
  const ids = [setTimeout, requestAnimationFrame, requestIdleCallback].map((schedule) => schedule(() => {}));
  const moves = document.getAnimations().length || document.querySelector("video, audio, marquee");
  return ids.every((id) => id === 1) && !moves;
}
