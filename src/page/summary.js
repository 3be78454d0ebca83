const open = data.findings.filter((it) => !it.possible && !it.accepted);
const isWhole = data.gaps.length === 0;
const BARS = 6;

function showHeading() {
  document.title = `${visible(data.title)} · layerprint`;
  byId("title").replaceChildren(visible(data.title));
  fill(byId("made"), data.made);
  for (const [label, value] of data.facts) {
    fill(byId("facts"), element("div", element("dt", label), element("dd", value)));
  }
  fill(byId("verdict"), verdict(), data.filter && ` Only these are listed: ${data.filter}.`);
}

function verdict() {
  if (open.length > 0) {
    const fixable = open.filter((it) => it.fixes.length > 0).length;
    const total = `${isWhole ? "" : "At least "}${count(open.length, "open finding")}`;
    return `${total}, of which an upgrade fixes ${number(fixable)}.`;
  }
  if (!data.isAssessed) return "Vulnerabilities were not checked.";
  if (!isWhole) return "Not everything was checked, so this is no all-clear.";
  return "No open findings, and everything was checked.";
}

// Where not everything was checked or listed, a count is a lower bound, and zero means nothing.
function bounded(value, isKnown = true) {
  if (value > 0) return `${isWhole ? "" : "≥ "}${number(value)}`;
  return isKnown && isWhole && !data.filter ? "0" : "?";
}

function showTiles() {
  const tile = (kind, label, value, detail) =>
    element(`div.tile.${kind}`, element("h2", label), element("strong", value), element("p", detail));
  const findings = (kind, label, test, isKnown = true) => {
    const found = open.filter(test);
    const value = bounded(found.length, isKnown);
    const fixable = found.filter((it) => it.fixes.length > 0).length;
    const none = value === "?" ? "unknown" : "none found";
    return tile(kind, label, value, found.length > 0 ? `${number(fixable)} with a fix` : none);
  };
  const possible = data.findings.filter((it) => it.possible && !it.accepted).length;
  const accepted = data.findings.filter((it) => it.accepted).length;
  const hidden = data.packages.filter(([it]) => !["Verified", "Declared"].includes(it.evidence));
  fill(
    byId("tiles"),
    findings("Exploited", "Known exploited", (it) => it.exploited, data.knowsExploited),
    findings("Critical", "Critical", (it) => it.severity === "Critical"),
    findings("High", "High", (it) => it.severity === "High"),
    tile("Unrated", "Possible", bounded(possible), `and ${number(accepted)} accepted`),
    tile("Declared", "Packages", number(data.packages.length),
      `${number(hidden.length)} undeclared or altered`),
  );
}

function showGaps() {
  const line = ({ reason, places }) => {
    const named = places.filter((place) => place);
    return element("li", reason, isCluster && element("div.quiet", expandable(named, 2)));
  };
  fill(byId("gaps"), element("ul", data.gaps.map(line))).hidden = isWhole;
  const notes = data.notes.map((note) => element("li", note));
  fill(byId("notes"), element("ul", notes)).hidden = notes.length === 0;
}

const bySeverity = (findings) =>
  SEVERITIES.map((kind) => [kind, findings.filter((it) => it.severity === kind).length]);

// A ring of `parts`, each a class and an amount, with the same in words beside it.
function ring(parts, noun, hint = () => "") {
  parts = parts.filter(([, amount]) => amount > 0);
  const total = parts.reduce((sum, [, amount]) => sum + amount, 0);
  let end = 0;
  const stops = parts.map(([kind, amount]) => {
    const start = end;
    end += (100 * amount) / total;
    return `var(--${kind}) ${start}% ${end}%`;
  });
  const disc = element("div.ring", element("div", element("strong", number(total)), noun));
  disc.style.background = `conic-gradient(${stops})`;
  const entry = ([kind, amount]) => {
    const line = element("li", element(`i.${kind}`), kind, element("b", number(amount)));
    return Object.assign(line, { title: hint(kind) });
  };
  return element("div.figure", disc, element("ul.legend", parts.map(entry)));
}

// By the first recorded label if there is one, since that tells whose the findings are.
function owners() {
  if (!isCluster) return ["package", (it) => [it.package]];
  const [key] = open.find((it) => it.labels.length > 0)?.labels[0].split("=") ?? [];
  if (!key) return ["namespace", (it) => it.images.map((image) => data.images[image].namespace)];
  const values = (it) => it.labels.filter((label) => label.startsWith(`${key}=`));
  return [key, (it) => values(it).map((label) => label.slice(key.length + 1))];
}

function bars(keysOf) {
  const groups = [...groupBy(open, keysOf)].sort(([, a], [, b]) => b.length - a.length);
  const row = ([name, findings]) => {
    const pieces = bySeverity(findings).filter(([, amount]) => amount > 0);
    const track = pieces.map(([kind, amount]) => {
      const piece = Object.assign(element(`i.${kind}`), { title: `${amount} ${kind}` });
      piece.style.width = `${(100 * amount) / groups[0][1].length}%`;
      return piece;
    });
    return [element("span", name), element("div", track), element("b", number(findings.length))];
  };
  return element("div.bars", groups.slice(0, BARS).flatMap(row));
}

function showCharts() {
  const nothing = () => element("p.quiet", bounded(0) === "0" ? "None." : "None known.");
  const [noun, keysOf] = owners();
  fill(byId("severities"), open.length > 0 ? ring(bySeverity(open), "open") : nothing());
  fill(byId("owners").firstChild, `Open findings by ${noun}`);
  fill(byId("owners"), open.length > 0 ? bars(keysOf) : nothing());
  const kinds = groupBy(data.packages, ([it]) => [it.evidence]);
  const parts = Object.keys(EVIDENCE).map((kind) => [kind, kinds.get(kind)?.length ?? 0]);
  fill(byId("evidence"), ring(parts, "packages", (kind) => EVIDENCE[kind]));
}

function showUpgrades() {
  const step = (it) =>
    element(
      "li",
      element("strong", some(it.packages, 2)),
      it.inside && element("span.quiet", `inside ${it.inside}`),
      element("span.code", `${some(it.from, 2)} → ${it.to}`),
      element("span.quiet", count(it.removes, "finding"),
        isCluster && `, ${count(it.workloadCount, "workload")}`),
      element("span", badge(it.worst), it.exploited > 0 && badge("Exploited")),
    );
  fill(byId("upgrades"), element("ol", data.upgrades.map(step))).hidden = !data.upgrades.length;
}

showHeading();
showTiles();
showGaps();
showCharts();
showUpgrades();

