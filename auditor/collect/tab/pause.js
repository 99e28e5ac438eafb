// Waits on the page's own clock and frames, so that a busy machine delays us as much as it delays the page.
async (milliseconds) => {
  await nextFrame();
  await new Promise((resolve) => ownTimer(resolve, milliseconds));
  await nextFrame();
  await nextFrame();
  return performance.timeOrigin + performance.now();
}
