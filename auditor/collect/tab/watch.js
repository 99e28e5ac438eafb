// Runs in the page's own world before its scripts, to see the registrations that the browser refuses.
// It defines no global, and never reads document.modelContext: that can crash the renderer this early.
({ channel, maxTools, maxBytes }) => {
  const { apply, getOwnPropertyDescriptor } = Reflect;
  const { stringify } = JSON;
  const { then } = Promise.prototype;
  const { addEventListener, dispatchEvent } = EventTarget.prototype;
  const { toString } = Function.prototype;
  const [NativePromise, NativeEvent] = [Promise, CustomEvent];
  const seen = { refusals: [], titles: [], withSchema: [], oversized: [], overflow: false, legacy: [], twins: [] };
  let registered = 0;

  const isNative = (value) => typeof value === "function" && apply(toString, value, []).includes("[native code]");
  const own = (object, key) => (Object(object) === object ? getOwnPropertyDescriptor(object, key)?.value : undefined);
  const remember = (list, entry) => list.length < 2 * maxTools && list.push(entry);

  function sizeOf(tool) {
    try {
      return stringify([own(tool, "description"), own(tool, "inputSchema"), own(tool, "outputSchema")]).length;
    } catch {
      return 0; // The browser refuses what cannot be serialised, and says why.
    }
  }

  function register(native, self, args) {
    const [tool, options] = args;
    const [given, title, signal] = [own(tool, "name"), own(tool, "title"), own(options, "signal")];
    const name = typeof given === "string" ? given.slice(0, 200) : "";
    const refuse = (error) => {
      const message = String(error?.message).slice(0, 300);
      if (!signal?.aborted) remember(seen.refusals, { tool: name, error: String(error?.name), message });
      throw error;
    };
    // What is past a limit stays here, so that it cannot clog the pipe that all pages share.
    if (registered >= maxTools) {
      seen.overflow = true;
      return NativePromise.resolve();
    }
    if (sizeOf(tool) > maxBytes) {
      remember(seen.oversized, name);
      return NativePromise.resolve();
    }
    let result;
    try {
      result = apply(native, self, args);
    } catch (error) {
      refuse(error);
    }
    let counted = true;
    const release = () => {
      if (counted) registered--;
      counted = false;
    };
    const accept = (value) => {
      remember(seen.titles, [name, typeof title === "string" ? title.slice(0, 1000) : null]);
      if (own(tool, "inputSchema")) remember(seen.withSchema, name);
      return value;
    };
    registered++;
    if (signal instanceof AbortSignal) apply(addEventListener, signal, ["abort", release]);
    // A derived promise, so that a refusal which the page ignores is still an unhandled rejection.
    return result instanceof NativePromise ? apply(then, result, [accept, (e) => (release(), refuse(e))]) : accept(result);
  }

  function wrap() {
    if (!isNative(window.ModelContext)) return false;
    const { prototype } = ModelContext;
    prototype.registerTool = new Proxy(prototype.registerTool, { apply: register });
    return true;
  }

  // With a meta token the API appears during parsing. An observer runs before the next script does.
  if (!wrap()) {
    const observer = new MutationObserver(() => wrap() && observer.disconnect());
    observer.observe(document, { childList: true, subtree: true });
  }

  function hasPolyfill() {
    const holders = [document, Document.prototype, navigator, Navigator.prototype];
    const found = holders.map((holder) => getOwnPropertyDescriptor(holder, "modelContext"));
    return found.some((property) => property && !isNative(property.get));
  }

  const answer = () => new NativeEvent(`${channel}:answer`, { detail: { ...seen, polyfill: hasPolyfill() } });
  const listen = (type, listener) => apply(addEventListener, window, [`${channel}:${type}`, listener]);
  listen("ask", () => apply(dispatchEvent, window, [answer()]));
  listen("legacy", (event) => seen.legacy.includes(event.detail) || seen.legacy.push(event.detail));
  listen("twin", (event) => remember(seen.twins, event.detail));
}
