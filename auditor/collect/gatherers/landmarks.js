// The forms, catalog links, held scripts, and signs of a login or a bot wall in the top document.
(loggedInSelector) => {
  const elements = everyElement();
  const forms = elements.filter((element) => element instanceof HTMLFormElement);
  const plain = forms.filter((form) => !attribute(form, "toolname") && !attribute(form, "tooldescription"));
  const links = ["ard", "ai-catalog"].map((rel) => [rel, document.querySelector(`link[rel~="${rel}" i]`)?.href]);
  const controls = elements.filter((element) => ["a", "button"].includes(element.localName));
  const labelled = (pattern) => controls.filter((control) => pattern.test(control.textContent.trim()));
  const WALLS = '#challenge-form, #challenge-error-text, #px-captcha, iframe[src*="captcha-delivery.com"], iframe[src*="_Incapsula_Resource"]';
  const has = (selector) => CSS.supports(`selector(:is(${selector}))`) && elements.some((e) => e.matches?.(`:is(${selector})`));
  // Until consent is given, a consent manager gives a script a type that browsers do not run.
  const isHeld = (script) =>
    /^(text\/plain|opt-in|javascript\/blocked|didomi\/javascript)$/i.test(script.type.trim()) &&
    (sourceOf(script) || /modelContext/.test(script.text) || script.getAttributeNames().some((name) => /^(data-|class$)/.test(name)));
  const sourceOf = (script) =>
    script.getAttribute(script.getAttributeNames().find((name) => /^(data-(.*-)?)?(suppressed)?src$/.test(name)) ?? "src");
  const held = [...document.querySelectorAll("script[type]")].filter(isHeld);
  // A banner's labels are in the page's language, but the names in its markup are nearly always English.
  const namesOf = (element) => ["id", "class", "data-testid", "data-action", "data-role"].map((name) => attribute(element, name)).join(" ");
  const BANNER = 'dialog, [role$=dialog], [id*=cookie i], [class*=cookie i], [id*=consent i], [class*=consent i]';
  const labelOf = (control) => clip(control.textContent.trim().replace(/\s+/g, " "), 60);
  const shown = held.length ? controls.filter((control) => labelOf(control) && isShown(control)) : [];
  const buttons = shown.filter((control) => control.localName === "button");
  const consentButtons = [
    shown.filter((control) => /(accept|allow)[-_]?all/i.test(namesOf(control))).slice(0, 1),
    shown.filter((control) => /^(i )?(accept|allow|agree)( to)?( all)?( cookies)?$/i.test(labelOf(control))).slice(0, 1),
    shown.filter((control) => /accept|(?<!dis)(agree|allow)/i.test(namesOf(control))),
    buttons.filter((button) => button.closest(BANNER)),
    buttons,
  ].find((found) => found.length) ?? [];

  const inputs = elements.filter((element) => element.localName === "input" && isShown(element));
  const takes = (input, word) => input.autocomplete.split(" ").includes(word);
  const passwords = inputs.filter((input) => input.type === "password");
  // A form that creates or changes a password has a second field for it, or says that it is new.
  const isNew = passwords.length > 1 || passwords.some((input) => takes(input, "new-password"));
  const loginFields = isNew ? [] : [...passwords, ...inputs.filter((input) => takes(input, "username"))];
  const targets = [...controls, ...forms].map((element) => attribute(element, "href") ?? attribute(element, "action") ?? "");
  // No structure marks a way to log out. Where these words miss it, the config's logged_in selector decides.
  const LOGOUT = /(log|sign)[-_ ]?(out|off)|abmelden|ausloggen|d[eé]connex|déconnect|cerrar.sesi|uitloggen|ログアウト|الخروج/i;
  const offersLogout = labelled(LOGOUT).length > 0 || targets.some((url) => LOGOUT.test(url));
  const loginLinks = controls.filter((control) => /\/(log|sign)[-_]?in\/?([?#]|$)/i.test(attribute(control, "href") ?? "") && !control.closest("footer"));
  return {
    held_scripts: held.slice(0, 20).map((script) => clip((sourceOf(script) && URL.parse(sourceOf(script), document.baseURI)?.href) || "an inline script")),
    consent_buttons: consentButtons.slice(0, 5).map(labelOf),
    forms: forms.length,
    plain_forms: plain.slice(0, 10).map(describe),
    plain_form_count: plain.length,
    catalog_links: Object.fromEntries(links.filter(([, href]) => href).map(([rel, href]) => [rel, clip(href, 2000)])),
    password_field: passwords.length > 0,
    login_form: !offersLogout && loginFields.some((input) => !input.closest("header, footer, nav, aside")),
    offers_login: !offersLogout && [...loginLinks, ...labelled(/^(log|sign)[ -]?in$/i)].some(isShown),
    challenge: document.querySelector(WALLS) !== null || /^(just a moment|checking your browser)\b/i.test(document.title),
    logged_in: loggedInSelector ? has(loggedInSelector) : null,
  };
}
