// Notes what CDP does not say of a registration: its script, title, output schema and time, why the browser refused
// it, or that the page aborted it.
({ channel, maxTools, maxBytes }) => {
  const { stringify } = JSON;
  const { then } = Promise.prototype;
  const { toString } = Function.prototype;
  const [NativePromise, NativeError] = [Promise, Error];
  const [accepted, definitions, aborted] = [new Map(), new Map(), new Set()];
  const [callers, insertedBy] = [new Set(), new Map()];
  const seen = { refusals: [], oversized: [], overflow: false, legacy: [], fallbacks: [] };
  const status = { hasApi: false, pendingCalls: 0, pendingPromises: 0 };
  let registered = 0;

  const isNative = (value) => typeof value === "function" && apply(toString, value, []).includes("[native code]");
  const own = (object, key) => (Object(object) === object ? getOwnPropertyDescriptor(object, key)?.value : undefined);
  const remember = (list, entry) => list.length < 2 * maxTools && list.push(entry);

  function asJson(value) {
    try {
      return stringify(value) ?? "";
    } catch {
      return ""; // The browser refuses what cannot be serialised, and says why.
    }
  }

  // CDP gives only the top of the stack, and that is this script.
  function callingScripts() {
    const { prepareStackTrace, stackTraceLimit } = NativeError;
    try {
      NativeError.stackTraceLimit = 20;
      NativeError.prepareStackTrace = (_, sites) => sites.map((site) => site.getFileName());
      // A script that was inserted as text has no URL.
      return new NativeError().stack.filter((url) => url?.startsWith("http")).map((url) => url.slice(0, 2000));
    } catch {
      return []; // The page has frozen Error.
    } finally {
      Reflect.set(NativeError, "stackTraceLimit", stackTraceLimit);
      if (prepareStackTrace) Reflect.set(NativeError, "prepareStackTrace", prepareStackTrace);
      else Reflect.deleteProperty(NativeError, "prepareStackTrace");
    }
  }

  function register(native, self, args) {
    const [tool, options] = args;
    const [given, title, signal] = [own(tool, "name"), own(tool, "title"), own(options, "signal")];
    const name = typeof given === "string" ? given.slice(0, 200) : "";
    const outputSchema = asJson(own(tool, "outputSchema"));
    const definition = asJson(["title", "description", "inputSchema", "annotations"].map((key) => own(tool, key))) + outputSchema;
    const noteAbort = () => aborted.size < 2 * maxTools && aborted.add(name);
    const refuse = (error) => {
      const message = String(error?.message).slice(0, 300);
      if (signal?.aborted) noteAbort();
      else remember(seen.refusals, { tool: name, error: String(error?.name), message, definition });
      throw error;
    };
    // What is past a limit stays here, so that it cannot fill the pipe that all pages share.
    if (registered >= maxTools) {
      seen.overflow = true;
      return NativePromise.resolve();
    }
    if (definition.length > maxBytes) {
      remember(seen.oversized, name);
      return NativePromise.resolve();
    }
    const [script = null, ...others] = callingScripts();
    for (const url of others) if (url !== script && callers.size < 100) callers.add(url);
    const details = {
      name,
      title: typeof title === "string" ? title.slice(0, 1000) : null,
      hasSchema: Object(tool) === tool && "inputSchema" in tool,
      outputSchema,
      script,
      seconds: accepted.get(name)?.seconds ?? pageSeconds(),
    };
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
      if (accepted.has(name) || accepted.size < 2 * maxTools) {
        accepted.set(name, details);
        definitions.set(name, definition);
      }
      return value;
    };
    registered++;
    if (signal instanceof AbortSignal) apply(nativeListen, signal, ["abort", () => (release(), noteAbort())]);
    return result instanceof NativePromise ? track(result, accept, (error) => (release(), refuse(error))) : accept(result);
  }

  // A derived promise, so that a refusal which the page ignores is still an unhandled rejection.
  function track(promise, onValue = (value) => value, onError = (error) => NativePromise.reject(error)) {
    const settled = (next) => (outcome) => (status.pendingCalls--, next(outcome));
    status.pendingCalls++;
    return apply(then, promise, [settled(onValue), settled(onError)]);
  }

  function listTools(native, self, args) {
    const result = apply(native, self, args);
    return result instanceof NativePromise ? track(result) : result;
  }

  function promiseTools(native, self, args) {
    const result = apply(native, self, args);
    const settled = () => status.pendingPromises--;
    status.pendingPromises++;
    apply(then, NativePromise.resolve(args[0]), [settled, settled]);
    return result;
  }

  function watchApi() {
    if (status.hasApi || !isNative(window.ModelContext)) return status.hasApi;
    intercept(ModelContext.prototype, "registerTool", register);
    intercept(ModelContext.prototype, "getTools", listTools);
    intercept(ModelContext.prototype, "waitForToolsUntil", promiseTools);
    return (status.hasApi = true);
  }

  // With a meta token the API appears during parsing, and an observer runs before the next script does.
  // A script that inserts its own token may register at once, before any observer.
  if (!watchApi()) {
    const observer = new MutationObserver(() => watchApi() && observer.disconnect());
    observer.observe(document, { childList: true, subtree: true });
    const thenWatchApi = (native, self, args) => {
      const result = apply(native, self, args);
      if (args[0] instanceof HTMLMetaElement) watchApi();
      // CDP will name this script as the one that asked for it.
      if (args[0] instanceof HTMLScriptElement && insertedBy.size < 100) insertedBy.set(String(args[0].src).slice(0, 2000), callingScripts()[0]);
      return result;
    };
    for (const name of ["appendChild", "insertBefore", "append", "prepend"]) {
      const inherited = HTMLHeadElement.prototype[name];
      const value = new Proxy(inherited, { apply: (_, self, args) => thenWatchApi(HTMLElement.prototype[name], self, args) });
      defineProperty(HTMLHeadElement.prototype, name, { value, writable: true, configurable: true });
    }
  }

  function hasPolyfill() {
    const holders = [document, Document.prototype, navigator, Navigator.prototype];
    const found = holders.map((holder) => getOwnPropertyDescriptor(holder, "modelContext"));
    return found.some((property) => property && !isNative(property.get));
  }

  answer(channel, "tools", () => ({
    ...seen,
    // Compared only now, because the browser may refuse a duplicate before it has confirmed the first registration.
    refusals: seen.refusals.map(({ definition, ...refusal }) => ({ ...refusal, is_repeat: definitions.get(refusal.tool) === definition })),
    accepted: [...accepted.values()],
    aborted: [...aborted],
    callers: [...callers],
    insertedBy: Object.fromEntries(insertedBy),
    polyfill: hasPolyfill(),
  }));
  answer(channel, "registration", () => ({ ...status, refused: seen.refusals.slice(0, 100).map(({ tool }) => tool) }));
  listen(`${channel}:legacy`, (event) => seen.legacy.includes(event.detail) || seen.legacy.push(event.detail));
  listen(`${channel}:fallback`, (event) => remember(seen.fallbacks, event.detail));
}
