// The kinds of our input that the page listens for, and has not got by its next frames.
async (channel) => {
  await nextFrame();
  await nextFrame();
  return ask(channel, "unheard-input") ?? [];
}
