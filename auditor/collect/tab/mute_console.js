// We never read the console, and a page that fills it with large strings would slow the whole browser.
() => {
  for (const method of Object.keys(console)) {
    if (method !== "createTask" && method !== "context") intercept(console, method, () => {});
  }
}
