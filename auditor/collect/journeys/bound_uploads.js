// Refuses to send a body that is past the limit. Playwright has the browser report each body whole, and the monitor then
// holds many copies of it. This runs in each window's own world and in the page's workers, before their scripts.
({ channel, maxUploadBytes }) => {
  function sizeOf(body) {
    if (body instanceof FormData || body instanceof URLSearchParams) {
      return [...body].reduce((size, [name, value]) => size + name.length + sizeOf(value), 0);
    }
    return (typeof body === "string" ? body.length : (body?.byteLength ?? body?.size)) ?? 0;
  }

  function isRefused(body) {
    if (!(sizeOf(body) > maxUploadBytes)) return false;
    try {
      // watch.py adds this function to the page while a step runs.
      (globalThis[`refused${channel}`] ?? globalThis.opener?.[`refused${channel}`])?.("");
    } catch {
      // An opener of another origin cannot be told.
    }
    return true;
  }

  const error = () => new TypeError("webmcp-auditor does not send a body of this size");
  const fail = () => {
    throw error();
  };

  function bound(owner, name, bodyOf, refuse, trap = "apply") {
    if (typeof owner?.[name] !== "function") return;
    const check = (...call) => (isRefused(bodyOf(...call)) ? refuse() : Reflect[trap](...call));
    owner[name] = new Proxy(owner[name], { [trap]: check });
  }

  const first = (_, __, [body]) => body;
  bound(globalThis, "fetch", (_, __, [, options]) => options?.body, () => Promise.reject(error()));
  bound(globalThis, "Request", (_, [, options]) => options?.body, fail, "construct");
  bound(globalThis.XMLHttpRequest?.prototype, "send", first, fail);
  bound(globalThis.WebSocket?.prototype, "send", first, fail);
  if (!globalThis.document) return;

  // The browser builds a form's body itself, so here the fields are measured. That fires no `formdata` event.
  function fieldsOf(form) {
    const fields = [...Reflect.get(HTMLFormElement.prototype, "elements", form)];
    const sizes = fields.flatMap((field) => [field.value, ...(field.files ?? [])]).map(sizeOf);
    return { size: sizes.reduce((sum, size) => sum + size, 0) };
  }

  bound(HTMLFormElement.prototype, "submit", (_, form) => fieldsOf(form), fail);
  listen("submit", (event) => {
    if (event.target instanceof HTMLFormElement && isRefused(fieldsOf(event.target))) event.preventDefault();
  });
}
