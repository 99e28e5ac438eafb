// Waits until what follows from the first layout has run. Returns the page's time.
async (pageUsesCallbacks) => {
  await nextFrame();
  await nextFrame();
  if (pageUsesCallbacks) await new Promise((resolve) => requestIdleCallback(resolve, { timeout: 500 }));
  return performance.timeOrigin + performance.now();
}
