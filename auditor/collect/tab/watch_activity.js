// Notes what the page has started that can run its code later, and whether it looks at the screen.
({ channel, holdInput }) => {
  const INPUT = /^(key(down|up)|touch(start|move|end|cancel)|wheel|mouse(move|over|enter)|pointer(move|over|enter|down))$/;
  const uses = new Set();
  const listened = new Set();
  const use = (what) => () => uses.add(what);

  onFirstUse(window, ["Worker", "SharedWorker"], use("worker"));
  onFirstUse(window.ServiceWorkerContainer?.prototype, ["register"], () => uses.add("worker").add("service-worker"));
  onFirstUse(window, ["RTCPeerConnection", "WebTransport", "WebSocketStream"], use("socket"));
  onFirstUse(window, ["MessageChannel", "BroadcastChannel"], () => listened.add("message"));
  const IN_BACKGROUND = [
    [window.IDBFactory?.prototype, ["open"]],
    [window.CacheStorage?.prototype, ["open", "match"]],
    [window.LockManager?.prototype, ["request"]],
    [window.SubtleCrypto?.prototype, ["deriveBits", "deriveKey", "generateKey"]],
    [window.WebAssembly, ["compile", "compileStreaming", "instantiate", "instantiateStreaming"]],
    [window.Atomics, ["waitAsync"]],
    [window, ["AudioContext", "OfflineAudioContext", "Audio"]],
  ];
  for (const [owner, names] of IN_BACKGROUND) onFirstUse(owner, names, use("background"));
  onFirstUse(HTMLImageElement.prototype, ["decode"], () => listened.add("load"));
  onFirstUse(window.FontFaceSet?.prototype, ["ready", "load"], () => listened.add("load"));

  const BOXES = ["Width", "Height", "Top", "Left"];
  const boxes = (...prefixes) => prefixes.flatMap((prefix) => BOXES.map((side) => prefix + side));
  const SCREEN_APIS = [
    [window, [...boxes("inner", "outer"), "matchMedia", "screen", "visualViewport", "getComputedStyle", "devicePixelRatio"]],
    [window, ["IntersectionObserver", "ResizeObserver", "PerformanceObserver", "scrollX", "scrollY", "pageYOffset"]],
    [Navigator.prototype, ["userAgent", "userAgentData", "appVersion", "platform", "maxTouchPoints"]],
    [Element.prototype, [...boxes("client", "scroll"), "getBoundingClientRect", "getClientRects", "checkVisibility"]],
    [Element.prototype, ["computedStyleMap", "getAnimations", "attachShadow"]],
    [HTMLElement.prototype, [...boxes("offset"), "offsetParent", "innerText", "focus"]],
    [HTMLImageElement.prototype, ["width", "height", "currentSrc"]],
    [Range.prototype, ["getBoundingClientRect", "getClientRects"]],
    [SVGGraphicsElement.prototype, ["getBBox", "getScreenCTM"]],
    [Document.prototype, ["elementFromPoint", "elementsFromPoint", "getAnimations"]],
    [Performance.prototype, ["getEntries", "getEntriesByType", "getEntriesByName"]],
  ];
  for (const [owner, names] of SCREEN_APIS) onFirstUse(owner, names, use("screen"));

  const HANDLERS = ["load", "error", "readystatechange", "message", "storage", "resize", "scroll", "keydown", "keyup"]
    .concat(["wheel", "touchstart", "mousemove", "mouseover", "mouseenter", "pointermove", "pointerdown"])
    .concat(["animationstart", "animationend", "animationiteration", "transitionend", "scrollend"])
    .map((type) => `on${type}`);
  for (const owner of [window, Document.prototype, HTMLElement.prototype]) {
    onFirstUse(owner, HANDLERS, (name) => listened.add(name.slice(2)), "set");
  }

  // Plugins that delay scripts give one listener to every kind of input, scrolling too. Our scrolling is no input.
  const inputListeners = new Set();
  const scrollListeners = new Set();
  intercept(EventTarget.prototype, "addEventListener", (native, self, args) => {
    const [type, listener] = args;
    if (typeof type === "string" && listened.size < 1000) listened.add(type);
    if ((self ?? window) === window || self === document) {
      const group = type === "scroll" ? scrollListeners : typeof type === "string" && INPUT.test(type) && inputListeners;
      if (group && group.size < 100 && typeof listener === "function") group.add(apply(Function.prototype.toString, listener, []));
    }
    return apply(native, self, args);
  });
  const isDelayed = () => [...scrollListeners].some((source) => !source.includes("[native code]") && inputListeners.has(source));

  // Headless Chromium sometimes moves the mouse by itself, so the page hears no input until we say so.
  let holdsInput = holdInput;
  const hold = (event) => holdsInput && event.isTrusted && event.stopImmediatePropagation();
  for (const kind of ["mouse", "pointer"]) {
    for (const action of ["move", "over", "enter", "out", "leave"]) listen(kind + action, hold);
  }
  listen("scroll", (event) => isDelayed() && hold(event));
  const unheard = new Set(["keydown", "mousemove", "wheel", "touchstart"]);
  answer(channel, "unheard-input", () => [...unheard].filter((type) => listened.has(type)));
  answer(channel, "allow-input", () => {
    holdsInput = false;
    for (const type of unheard) listen(type, (event) => event.isTrusted && unheard.delete(type));
  });

  // When each timer is next due. An interval is always due again.
  const timeouts = new Map();
  const intervals = new Set();
  const setDue = (id, milliseconds) => timeouts.set(id, pageSeconds() + (typeof milliseconds === "object" ? 0 : +milliseconds || 0) / 1000);
  const noting = (note) => (native, self, args) => {
    const result = apply(native, self, args);
    note(result, args);
    return result;
  };
  const forget = noting((_, [id]) => timeouts.delete(id) || intervals.delete(id));
  intercept(window, "setTimeout", noting((id, [, delay]) => setDue(id, delay)));
  intercept(window, "setInterval", noting((id) => intervals.add(id)));
  intercept(window, "clearTimeout", forget);
  intercept(window, "clearInterval", forget);
  intercept(AbortSignal, "timeout", noting((signal, [delay]) => setDue(signal, delay)));
  intercept(window.Scheduler?.prototype, "postTask", noting((task, [, options]) => setDue(task, options?.delay)));
  let callbacks = 0;
  for (const name of ["requestAnimationFrame", "requestIdleCallback"]) intercept(window, name, noting(() => callbacks++));

  let askedAt = 0;
  answer(channel, "activity", () => {
    // A busy page runs its timers late, so one counts until the question after it was due.
    let nextTimeout = null;
    for (const [id, due] of timeouts) {
      if (due < askedAt) timeouts.delete(id);
      else if (nextTimeout === null || due < nextTimeout) nextTimeout = due;
    }
    askedAt = pageSeconds();
    const hears = (pattern) => [...listened].some((type) => pattern.test(type));
    return {
      timeoutIn: nextTimeout === null ? null : Math.max(nextTimeout - askedAt, 0),
      callbacks,
      signs: Object.entries({
        ...Object.fromEntries([...uses].map((what) => [what, true])),
        interval: intervals.size > 0,
        screen: uses.has("screen") || hears(/animation|transition|resize|scroll|orientation|contentvisibility|focus/i),
        "hears-messages": hears(/^(message|storage)$/),
        "hears-loads": hears(/^(load|error|readystatechange|pageshow|loadeddata|loadedmetadata|canplay.*|loadingdone)$/),
        "hears-input": hears(INPUT),
      }).flatMap(([sign, holds]) => (holds ? [sign] : [])),
    };
  });
}
