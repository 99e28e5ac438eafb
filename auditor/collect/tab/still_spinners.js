// Drawing a spinner without a GPU can cost a fifth of a slow page's visit. So an endless CSS animation that cannot move
// the layout shows only its first frame. It keeps running, and the page still gets its events on time.
() => {
  const ONLY_DRAWN = /^(transform|translate|rotate|scale|opacity|filter|boxShadow|color|background.*|stroke.*)$/;
  const NOT_STYLE = /^(offset|computedOffset|easing|composite)$/;
  const { getAnimations } = Element.prototype;
  const movesNoLayout = (keyframe) => Object.keys(keyframe).every((key) => ONLY_DRAWN.test(key) || NOT_STYLE.test(key));
  listen("animationstart", ({ isTrusted, target, pseudoElement }) => {
    if (!isTrusted) return;
    for (const { effect } of apply(getAnimations, target, [{ subtree: pseudoElement !== "" }])) {
      if (effect.getTiming().iterations === Infinity && effect.getKeyframes().every(movesNoLayout)) {
        effect.updateTiming({ easing: "steps(1)" });
      }
    }
  });
}
