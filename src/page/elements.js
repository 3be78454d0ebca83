const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const isCluster = data.images.length !== 1 || data.images[0].namespace !== "";

const SEVERITIES = ["Critical", "High", "Medium", "Low", "Unrated"];
const EVIDENCE = {
  Verified: "Metadata and files agree",
  Declared: "By its metadata alone",
  Fingerprint: "No metadata: recognised by its files",
  Inferred: "No metadata: named by what its files state",
  Modified: "Its files differ from the release that its metadata names",
  Conflict: "Its files are another release than its metadata claims",
};

// Characters that hide, or that reverse the text around them, are spelled out.
const visible = (text) =>
  String(text).replace(
    /[\p{Cc}\u2028-\u202e\u2066-\u2069]/gu,
    (it) => `\\u{${it.codePointAt(0).toString(16)}}`,
  );

// Whatever is not an element already becomes a text node. Nothing is ever parsed as markup.
function fill(parent, ...children) {
  for (const child of children.flat()) {
    if (child || child === 0) parent.append(child instanceof Node ? child : visible(child));
  }
  return parent;
}

// `name` is a tag with any classes, such as `span.badge`.
function element(name, ...children) {
  const [tag, ...classes] = name.split(".");
  const made = document.createElement(tag);
  made.classList.add(...classes);
  return fill(made, ...children);
}

const number = (value) => value.toLocaleString("en");
const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
const badge = (kind, text = kind) => element(`span.badge.${kind}`, text);

function some(values, shown = 3) {
  const rest = values.length - shown;
  return values.slice(0, shown).join(", ") + (rest > 0 ? ` and ${number(rest)} more` : "");
}

// Paper cannot be unfolded or paged through, so while this is true everything is shown.
let isPrinting = false;

// The first few, and all of them on request.
function expandable(values, shown) {
  if (isPrinting || values.length <= shown) return values.join(", ");
  const details = element("details", element("summary", some(values, shown)));
  const complete = () => fill(details, values.slice(shown).join(", "));
  details.addEventListener("toggle", complete, { once: true });
  return details;
}

const unique = (values) => [...new Set(values)].filter((value) => value);

function groupBy(items, keysOf) {
  const groups = new Map();
  for (const item of items) {
    for (const key of new Set(keysOf(item))) {
      if (!groups.has(key)) groups.set(key, []);
      groups.get(key).push(item);
    }
  }
  return groups;
}

