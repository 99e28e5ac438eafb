// Brings lazy content into view.
async () => {
  const MOST_STEPS = 30;
  const distance = (document.scrollingElement?.scrollHeight ?? 0) - innerHeight;
  const steps = Math.min(Math.ceil(distance / innerHeight), MOST_STEPS);
  const lazy = everyElement().filter((element) => element.localName === "iframe" && element.loading === "lazy");
  for (let step = 1; step <= steps; step++) {
    scrollTo({ top: (distance * step) / steps, behavior: "instant" });
    await nextFrame();
    await nextFrame();
  }
  for (const frame of lazy.slice(0, MOST_STEPS)) {
    frame.scrollIntoView({ behavior: "instant" });
    await nextFrame();
    await nextFrame();
  }
  if (steps > 0 || lazy.length) {
    await nextFrame();
    scrollTo({ top: 0, behavior: "instant" });
  }
}
