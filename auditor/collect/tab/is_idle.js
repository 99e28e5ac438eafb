// Whether this document has scheduled nothing. If our callbacks get the first IDs, the page has never asked for one.
() => {
  const ids = [requestAnimationFrame, requestIdleCallback].map((schedule) => schedule(() => {}));
  const moves = document.getAnimations().length || document.querySelector("video, audio, marquee");
  return ids.every((id) => id === 1) && !pageHasSetTimer() && !moves;
}
