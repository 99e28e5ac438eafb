// In scope for the scripts that run in the page's own world, before its scripts.
// They define no global, and never read document.modelContext: that can crash the renderer this early.
const { apply, defineProperty, getOwnPropertyDescriptor } = Reflect;
const { addEventListener: nativeListen, dispatchEvent: nativeDispatch } = EventTarget.prototype;
const NativeEvent = CustomEvent;
const pageSeconds = ((now) => () => now() / 1000)(performance.now.bind(performance));
const listen = (type, listener) => apply(nativeListen, window, [type, listener, true]);

// A proxy, because it still looks like the native function to the page.
function intercept(owner, name, trap) {
  if (typeof owner?.[name] === "function") owner[name] = new Proxy(owner[name], { apply: trap });
}

// Calls `note` the first time that the page reads, sets, calls or constructs one of these.
function onFirstUse(owner, names, note, part = "get") {
  for (const name of owner ? names : []) {
    const original = getOwnPropertyDescriptor(owner, name);
    const key = original?.[part] ? part : "value";
    if (typeof original?.[key] !== "function") continue;
    const used = () => {
      note(name);
      if (getOwnPropertyDescriptor(owner, name)?.[key] === watched) defineProperty(owner, name, original);
    };
    const watched = new Proxy(original[key], {
      apply: (native, self, args) => (used(), apply(native, self, args)),
      construct: (native, args, target) => (used(), Reflect.construct(native, args, target === watched ? native : target)),
    });
    defineProperty(owner, name, { ...original, [key]: watched });
  }
}

// Answers `ask` in helpers.js. The page cannot guess the channel's name.
function answer(channel, topic, give) {
  listen(`${channel}:${topic}`, () => {
    apply(nativeDispatch, window, [new NativeEvent(`${channel}:${topic}:answer`, { detail: give() })]);
  });
}
