// Brings lazy content into view, and from here on keeps the page where it is.
async () => {
  if (!("heldNavigation" in window)) {
    window.heldNavigation = null;
    window.navigation?.addEventListener("navigate", (event) => {
      if (event.destination.sameDocument || !event.cancelable) return;
      if (!event.formData && event.downloadRequest === null) window.heldNavigation = event.destination.url;
      event.preventDefault();
    });
  }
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
