// Runs in the page's own world before its scripts. It runs each of our calls inside a function named for that call,
// so the async stack of a request shows whether the call started it.
({ channel, maxResultBytes }) => {
  const markedTools = new Set();
  const markedListeners = new WeakMap();
  let marker = "";
  let hooked = false;

  function marked(callback, shouldMark = () => true) {
    return function (...args) {
      const run = () => apply(callback, this, args);
      // A computed key is the one way to name a function that the page's CSP allows.
      return marker && shouldMark(...args) ? { [marker]: () => run() }[marker]() : run();
    };
  }

  function isTooLarge(value) {
    try {
      return (typeof value === "string" ? value : (JSON.stringify(value) ?? "")).length > maxResultBytes;
    } catch {
      return false; // The browser has its own error for a value that is not JSON.
    }
  }

  // The browser sends an Error that is returned, and not thrown, as an empty object.
  function withErrorAsText(result) {
    const error = result instanceof Error ? result : result?.error;
    return error instanceof Error && !result.ok ? { isError: true, error: String(error) } : result;
  }

  // A huge result would end Playwright's driver, and with it other sites' calls. invocation.py knows this error.
  function bounded(execute) {
    const tooLarge = () => Promise.reject(`${channel}:too-large`);
    return function (...args) {
      return Promise.resolve(apply(execute, this, args)).then(withErrorAsText).then(
        (result) => (isTooLarge(result) ? tooLarge() : result),
        (error) => (isTooLarge(error?.message ?? error) ? tooLarge() : Promise.reject(error)),
      );
    };
  }

  function register(native, self, [tool, ...rest]) {
    if (typeof tool?.execute !== "function") return apply(native, self, [tool, ...rest]);
    const execute = bounded(marked(tool.execute));
    markedTools.add(String(tool.name));
    // A copy, because the page's object may be frozen. The proxy still reads what that object inherits.
    const copy = new Proxy({ ...tool }, { get: (_, key) => (key === "execute" ? execute : tool[key]) });
    return apply(native, self, [copy, ...rest]);
  }

  function hookRegistration() {
    // A polyfill's class is no use: only tools that reach the browser can be called.
    if (hooked || !window.ModelContext || !String(ModelContext).includes("[native code]")) return;
    hooked = true;
    intercept(ModelContext.prototype, "registerTool", register);
  }

  // The API appears with the page's token: when the parser meets it, or at once when a script inserts it.
  hookRegistration();
  if (!hooked) {
    new MutationObserver(hookRegistration).observe(document, { childList: true, subtree: true });
    const thenHook = (native, self, args) => {
      const result = apply(native, self, args);
      hookRegistration();
      return result;
    };
    for (const method of ["appendChild", "insertBefore"]) intercept(Node.prototype, method, thenHook);
    for (const method of ["append", "prepend", "before", "after", "insertAdjacentElement", "insertAdjacentHTML"]) {
      intercept(Element.prototype, method, thenHook);
    }
  }

  // A form has no execute function. Its code is in the listeners of the submit event that the call causes.
  function markedListener(listener) {
    if (!markedListeners.has(listener)) markedListeners.set(listener, marked(listener, (event) => event?.agentInvoked));
    return markedListeners.get(listener);
  }

  function withMarkedListener(native, self, args) {
    const [type, listener, ...rest] = args;
    const isSubmit = type === "submit" && typeof listener === "function";
    return apply(native, self, isSubmit ? [type, markedListener(listener), ...rest] : args);
  }

  function markSubmitAttribute({ target: form, agentInvoked }) {
    if (agentInvoked && typeof form.onsubmit === "function") form.onsubmit = markedListener(form.onsubmit);
  }

  function beginCall(event) {
    marker = event.detail.marker;
    // This is the answer that begin_call.js reads.
    if (markedTools.has(event.detail.tool)) event.preventDefault();
  }

  intercept(EventTarget.prototype, "addEventListener", withMarkedListener);
  intercept(EventTarget.prototype, "removeEventListener", withMarkedListener);
  listen("submit", markSubmitAttribute);
  listen(`${channel}:call`, beginCall);
}
