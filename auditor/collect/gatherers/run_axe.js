// Lighthouse's axe reaches no frame either.
async (rules) => {
  const options = { runOnly: rules, resultTypes: ["violations"], iframes: false, preload: false };
  const { violations } = await axe.run(document, options);
  return violations.map(({ id, help, nodes }) => ({
    rule: id,
    help,
    elements: nodes.slice(0, 3).map(({ target, html }) => `${clip(html, 120)} at ${clip(target.join(" "), 120)}`),
  }));
}
