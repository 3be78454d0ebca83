const BARS = 6;
const UPGRADES = 5;
const GAPS = 5;

function showHeading(view) {
  document.title = `${visible(data.title)} · layerprint`;
  fill(byId("title"), data.title);
  fill(byId("made"), data.made);
  const scope = view.scope && `${view.scope}, which selects ${count(view.images.length, "image")}`;
  for (const [label, value] of [...data.facts, ...(scope ? [["Filter", scope]] : [])]) {
    fill(byId("facts"), element("div", element("dt", label), element("dd", value)));
  }
  const listed = data.filter && ` Only these are listed: ${data.filter}.`;
  fill(byId("verdict"), unscanned(view), verdict(view), listed);
}

function unscanned({ gaps, images }) {
  const missing = unique(gaps.filter((gap) => gap.isUnscanned).map((gap) => gap.place)).length;
  const all = count(images.length + missing, "image");
  const verb = missing === 1 ? "was" : "were";
  return missing > 0 && element("strong", `${number(missing)} of ${all} ${verb} not scanned. `);
}

function verdict({ open, images, isWhole, scope }) {
  if (open.length > 0) {
    const fixable = open.filter((it) => it.fixes.length > 0).length;
    const total = `${isWhole ? "" : "At least "}${count(open.length, "open finding")}`;
    return `${total}, of which an upgrade fixes ${number(fixable)}.`;
  }
  if (scope && images.length === 0) return "No scanned workload matches this filter.";
  if (!images.some((image) => image.isAssessed)) return "Vulnerabilities were not checked.";
  if (!isWhole) return "Not everything was checked, so this is no all-clear.";
  return "No open findings, and everything was checked.";
}

// Where not everything was checked or listed, a count is a lower bound, and zero means nothing.
function bounded({ isWhole }, value, isKnown = true) {
  if (value > 0) return `${isWhole ? "" : "≥ "}${number(value)}`;
  return isKnown && isWhole && !data.filter ? "0" : "?";
}

function showTiles(view) {
  const tile = (kind, label, value, detail) =>
    element(`div.tile.${kind}`, element("h2", label), element("strong", value), element("p", detail));
  const findings = (kind, label, test, isKnown = true) => {
    const found = view.open.filter(test);
    const value = bounded(view, found.length, isKnown);
    const fixable = found.filter((it) => it.fixes.length > 0).length;
    const none = value === "?" ? "unknown" : "none found";
    return tile(kind, label, value, found.length > 0 ? `${number(fixable)} with a fix` : none);
  };
  const knowsExploited = view.images.every((image) => image.knowsExploited);
  const possible = view.findings.filter((it) => it.possible && !it.accepted).length;
  const accepted = view.findings.filter((it) => it.accepted).length;
  const hidden = view.packages.filter((it) => !["Verified", "Declared"].includes(it.evidence));
  fill(
    byId("tiles"),
    findings("Exploited", "Known exploited", (it) => it.exploited, knowsExploited),
    findings("Critical", "Critical", (it) => it.severity === "Critical"),
    findings("High", "High", (it) => it.severity === "High"),
    tile("Unrated", "Possible", bounded(view, possible), `and ${number(accepted)} accepted`),
    tile("Declared", "Packages", number(view.packages.length),
      `${number(hidden.length)} undeclared or altered`),
  );
}

// What hides a whole image or namespace comes first, and then what concerns the most images.
function showGaps({ gaps }) {
  const isWide = (its) => its.some((gap) => gap.image === null);
  const causes = [...groupBy(gaps, (gap) => gap.causes)];
  causes.sort(([, a], [, b]) => isWide(b) - isWide(a) || b.length - a.length);
  const lines = causes.map(([cause, its]) => {
    const places = unique(its.map((gap) => gap.place));
    return element("li", cause, isCluster && element("div.quiet", expandable(places, 2)));
  });
  const rest = isPrinting ? [] : lines.splice(GAPS);
  const more = element("summary", count(rest.length, "more cause"));
  const folded = rest.length > 0 && element("details", more, element("ul", rest));
  fill(byId("gaps"), element("ul", lines), folded).hidden = gaps.length === 0;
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
function owners({ images }) {
  if (!isCluster) return ["package", (it) => [it.package]];
  const [key] = (chosen("label") || labelsOf(images)[0])?.split("=") ?? [];
  if (!key) return ["namespace", (it) => it.images.map((image) => image.namespace)];
  const values = (it) => labelsOf(it.images).filter((label) => label.startsWith(`${key}=`));
  return [key, (it) => values(it).map((label) => label.slice(key.length + 1))];
}

function bars(open, keysOf) {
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

function showCharts(view) {
  const { open } = view;
  const nothing = () => element("p.quiet", bounded(view, 0) === "0" ? "None." : "None known.");
  const [noun, keysOf] = owners(view);
  fill(byId("severities"), open.length > 0 ? ring(bySeverity(open), "open") : nothing());
  fill(byId("owners").firstChild, `Open findings by ${noun}`);
  fill(byId("owners"), open.length > 0 ? bars(open, keysOf) : nothing());
  const kinds = groupBy(view.packages, (it) => [it.evidence]);
  const parts = Object.keys(EVIDENCE).map((kind) => [kind, kinds.get(kind)?.length ?? 0]);
  fill(byId("evidence"), ring(parts, "packages", (kind) => EVIDENCE[kind]));
}

function showUpgrades({ open }) {
  const removals = open.flatMap((finding) =>
    finding.copies.filter((copy) => copy.upgrade).map((copy) => ({ finding, copy })),
  );
  const findingsOf = (its) => unique(its.map((it) => it.finding));
  const groups = [...groupBy(removals, ({ copy }) => [copy.upgrade[0]])];
  const ranked = groups.map(([position, its]) => [data.upgrades[position], its, findingsOf(its)]);
  ranked.sort(([, , a], [, , b]) => b.length - a.length);
  const step = ([upgrade, its, all]) => {
    const near = findingsOf(its.filter(({ copy }) => !copy.upgrade[1]));
    const worst = SEVERITIES.find((kind) => near.some((it) => it.severity === kind));
    const workloads = workloadsOf(unique(its.flatMap(({ copy }) => copy.images))).length;
    const from = its[0].copy.inside ? upgrade.from : unique(its.map(({ copy }) => copy.version));
    return element(
      "li",
      element("strong", some(upgrade.packages, 2)),
      element("span.code", `${some(from, 2)} → ${upgrade.to}`),
      element("span.quiet", count(near.length, "finding"),
        isCluster && `, ${count(workloads, "workload")}`),
      all.length > near.length && element("span.quiet", `${upgrade.further} removes ${all.length}`),
      element("span", worst && badge(worst), near.some((it) => it.exploited) && badge("Exploited")),
    );
  };
  const steps = ranked.slice(0, UPGRADES).map(step);
  fill(byId("upgrades"), element("ol", steps)).hidden = steps.length === 0;
}

