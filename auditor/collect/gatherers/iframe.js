// Called on an iframe element.
function () {
  const box = this.getBoundingClientRect();
  const width = Math.max(0, Math.min(box.right, innerWidth) - Math.max(box.left, 0));
  const height = Math.max(0, Math.min(box.bottom, innerHeight) - Math.max(box.top, 0));
  const allow = attribute(this, "allow");
  return {
    src: this.src ? clip(this.src, 2000) : null,
    allow: allow === null ? null : clip(allow, 2000),
    sandbox: attribute(this, "sandbox") === null ? null : clip(attribute(this, "sandbox"), 2000),
    share: (width * height) / (innerWidth * innerHeight || 1),
  };
}
