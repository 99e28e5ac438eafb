// Called on a node: a short description of it, and of the tool form that it is in.
function () {
  const form = this.form instanceof HTMLFormElement ? ` in ${describe(this.form)}` : "";
  return `${describe(this)}${form}`;
}
