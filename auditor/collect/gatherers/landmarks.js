// The forms, catalog links, held scripts, and signs of a login or a bot wall in the top document.
(loggedInSelector) => {
  const elements = everyElement();
  const forms = elements.filter((element) => element instanceof HTMLFormElement);
  const plain = forms.filter((form) => !attribute(form, "toolname") && !attribute(form, "tooldescription"));
  const links = ["ard", "ai-catalog"].map((rel) => [rel, document.querySelector(`link[rel~="${rel}" i]`)?.href]);
  const controls = elements.filter((element) => ["a", "button"].includes(element.localName));
  const labelled = (pattern) => controls.filter((control) => pattern.test(control.textContent.trim()));
  const WALLS = '#challenge-form, #px-captcha, iframe[src*="captcha-delivery.com"], iframe[src*="_Incapsula_Resource"]';
  const has = (selector) => CSS.supports(`selector(:is(${selector}))`) && elements.some((e) => e.matches?.(`:is(${selector})`));
  // Until consent is given, a consent manager gives a script a type that browsers do not run.
  const isHeld = (script) =>
    /^(text\/plain|opt-in|javascript\/blocked|didomi\/javascript)$/i.test(script.type.trim()) &&
    (sourceOf(script) || /modelContext/.test(script.text) || script.getAttributeNames().some((name) => /^(data-|class$)/.test(name)));
  const sourceOf = (script) =>
    script.getAttribute(script.getAttributeNames().find((name) => /^(data-(.*-)?)?(suppressed)?src$/.test(name)) ?? "src");
  const held = [...document.querySelectorAll("script[type]")].filter(isHeld);
  const [consentButton] = labelled(/^(i )?(accept|allow|agree)( to)?( all)?( cookies)?$/i).filter(isShown);
  return {
    held_scripts: held.slice(0, 20).map((script) => clip((sourceOf(script) && URL.parse(sourceOf(script), document.baseURI)?.href) || "an inline script")),
    consent_button: consentButton ? clip(consentButton.textContent.trim(), 60) : null,
    forms: forms.length,
    plain_forms: plain.slice(0, 10).map(describe),
    plain_form_count: plain.length,
    catalog_links: Object.fromEntries(links.filter(([, href]) => href).map(([rel, href]) => [rel, clip(href, 2000)])),
    password_field: elements.some((element) => element.localName === "input" && element.type === "password" && isShown(element)),
    offers_login: labelled(/^(log|sign)[ -]?in$/i).some(isShown) && !labelled(/^(log|sign)[ -]?(out|off)$/i).length,
    challenge: document.querySelector(WALLS) !== null || /^(just a moment|checking your browser)\b/i.test(document.title),
    logged_in: loggedInSelector ? has(loggedInSelector) : null,
  };
}
