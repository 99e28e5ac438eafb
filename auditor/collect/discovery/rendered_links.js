// The links of the rendered page, as HTML, so that they pass the same filters as those that were served.
(limit) =>
  everyElement()
    .filter((element) => element instanceof HTMLAnchorElement && element.href.length <= 2000 && element.href)
    .slice(0, limit)
    .map((link) => {
      const copy = Object.assign(document.createElement("a"), { href: link.href, text: clip(link.text.trim(), 40) });
      for (const name of ["rel", "download", "data-method", "data-turbo-method"]) {
        if (link.hasAttribute(name)) copy.setAttribute(name, clip(link.getAttribute(name), 100));
      }
      return copy.outerHTML;
    })
    .join("")
