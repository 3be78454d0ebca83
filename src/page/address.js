// The address holds every choice, so that a view can be passed on and Back undoes a choice.
const choices = () => new URLSearchParams(location.hash.slice(1));
const chosen = (key) => choices().get(key) ?? "";

// Typing and paging replace the current entry of the history, and other choices add one.
function choose(changes, { replaces = false } = {}) {
  const all = choices();
  for (const [key, value] of Object.entries(changes)) value ? all.set(key, value) : all.delete(key);
  try {
    history[replaces ? "replaceState" : "pushState"](null, "", `#${all}`);
  } catch {
    // A sandboxed frame may not touch the history.
    location.hash = all;
  }
}

// `amounts` maps each value to its number of rows, if that is shown.
function menu(key, label, amounts, onChoice) {
  const current = chosen(key);
  const values = unique([...amounts.keys(), current]);
  const option = (value, text) => Object.assign(element("option", text), { value });
  const options = values.map((value) => {
    const amount = amounts.has(value) ? amounts.get(value) : 0;
    return option(value, amount === null ? value : `${value} (${number(amount)})`);
  });
  const select = element("select", option("", label), options);
  Object.assign(select, { name: key, ariaLabel: label, value: current, autocomplete: "off" });
  select.addEventListener("input", () => onChoice({ [key]: select.value }));
  return select;
}

