// Keeps very long exceptions from the browser's own list, which it would send us whole while all other pages wait.
({ channel }) => {
  const [MAX_LENGTH, KEPT_LENGTH, MAX_KEPT] = [10_000, 3000, 20];
  const shortened = [];
  const shorten = (event, thrown, url) => {
    const message = typeof thrown === "string" ? thrown : getOwnPropertyDescriptor(Object(thrown), "message")?.value;
    if (typeof message !== "string" || message.length <= MAX_LENGTH) return;
    event.preventDefault();
    if (shortened.length >= MAX_KEPT) return;
    // A stack begins with the message, and ends with the callers.
    const text = typeof thrown.stack === "string" ? thrown.stack : message;
    const description = `${text.slice(0, KEPT_LENGTH)}\n${text.slice(-KEPT_LENGTH)}`;
    shortened.push({ exception: { description }, url: url.slice(0, 2000) });
  };
  listen("error", (event) => shorten(event, event.error, event.filename ?? ""));
  listen("unhandledrejection", (event) => shorten(event, event.reason, ""));
  answer(channel, "long-exceptions", () => shortened);
}
