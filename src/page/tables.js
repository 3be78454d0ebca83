// Only one page of rows is ever on screen, which keeps any number of them quick.
const PAGE_ROWS = 50;
const collator = new Intl.Collator("en", { numeric: true });
const compare = (a, b) => (typeof a === "string" ? collator.compare(a, b) : a - b);

// A column is a heading, a row's key for sorting, and its cell. A filter is a key in the address, a
// label, and a row's values. A search looks through a row's cells and its further `words`.
function showTable(name, rows, { columns, filters, words }) {
  const [section, own] = [byId(name), (key) => `${name}.${key}`];
  const cells = (row) =>
    columns.map(([heading, , cell]) => {
      const made = element("td", cell(row));
      made.dataset.heading = heading;
      return made;
    });
  const texts = new Map();
  function textOf(row) {
    if (!texts.has(row)) {
      const shown = cells(row).map((cell) => cell.textContent);
      texts.set(row, [...shown, ...words(row)].join(" ").toLowerCase());
    }
    return texts.get(row);
  }

  function select() {
    const terms = unique(chosen(own("search")).toLowerCase().split(/\s+/));
    const tests = filters.map(([key, , valuesOf]) => [chosen(own(key)), valuesOf]);
    const selected = rows.filter(
      (row) =>
        tests.every(([value, valuesOf]) => !value || valuesOf(row).includes(value)) &&
        terms.every((term) => textOf(row).includes(term)),
    );
    const [, key] = columns.find(([heading]) => heading === chosen(own("sort"))) ?? [];
    const sign = chosen(own("order")) ? -1 : 1;
    return key ? selected.sort((a, b) => sign * compare(key(a), key(b))) : selected;
  }

  const [body, status, onPaper] = ["tbody", "span.status", "p.on-paper"].map((it) => element(it));
  const [back, forth] = [element("button", "Previous"), element("button", "Next")];
  let start = 0;
  function draw() {
    const shown = select();
    const wanted = Math.max(Number.parseInt(chosen(own("from")), 10) || 0, 0);
    start = isPrinting || wanted >= shown.length ? 0 : wanted;
    const page = isPrinting ? shown : shown.slice(start, start + PAGE_ROWS);
    body.replaceChildren();
    fill(body, page.map((row) => element("tr", cells(row))));
    const range = page.length > 0 ? `${number(start + 1)}–${number(start + page.length)}` : "0";
    status.textContent = `${range} of ${number(shown.length)}`;
    [back.disabled, forth.disabled] = [start === 0, start + PAGE_ROWS >= shown.length];
    for (const cell of headings) {
      const isSorted = cell.textContent === chosen(own("sort"));
      cell.ariaSort = isSorted ? chosen(own("order")) || "ascending" : null;
    }
    const active = unique(["search", ...filters.map(([key]) => key)].map((key) => chosen(own(key))));
    onPaper.textContent = active.length > 0 ? visible(`Only rows with: ${active.join(", ")}`) : "";
  }
  function change(changes, options) {
    choose({ [own("from")]: "", ...changes }, options);
    draw();
  }

  const search = Object.assign(element("input"), { type: "search", placeholder: "Search" });
  Object.assign(search, { ariaLabel: "Search", autocomplete: "off", value: chosen(own("search")) });
  search.addEventListener("input", () => change({ [own("search")]: search.value }, { replaces: true }));
  const menus = filters.map(([key, label, valuesOf]) => {
    const amounts = new Map([...groupBy(rows, valuesOf)].map(([value, its]) => [value, its.length]));
    const narrows = [...amounts.values()].some((amount) => amount < rows.length);
    return (narrows || chosen(own(key))) && menu(own(key), label, amounts, change);
  });
  const headings = columns.map(([heading]) => {
    const cell = element("th", element("button", heading));
    cell.firstChild.addEventListener("click", () => {
      const order = cell.ariaSort === "ascending" ? "descending" : "";
      change({ [own("sort")]: heading, [own("order")]: order });
    });
    return cell;
  });
  for (const [button, step] of [[back, -PAGE_ROWS], [forth, PAGE_ROWS]]) {
    button.addEventListener("click", () => {
      change({ [own("from")]: Math.max(start + step, 0) }, { replaces: true });
      section.scrollIntoView();
    });
  }
  const table = element("table", element("thead", element("tr", headings)), body);
  const pager = element("div.pager", status, back, forth);
  fill(section, element("div.controls", search, menus), onPaper, element("div.scroll", table), pager);
  draw();
}

const placeWords = (images) =>
  isCluster ? [...images.map((image) => image.name), ...workloadsOf(images)] : [];
const quiet = (content) => content && element("div.quiet", content);

function showFindings(view) {
  const rows = view.findings.map((it, position) => ({ ...it, rank: position + 1 }));
  if (rows.length === 0) return fill(byId("findings"), element("p.quiet", verdict(view)));
  const standing = (it) => (it.accepted ? "Accepted" : it.possible ? "Possible" : "Open");
  const link = (it) => Object.assign(element("a", it.id), { href: it.link });
  const marks = (it) => [
    badge(it.severity),
    it.exploited && badge("Exploited"),
    standing(it) !== "Open" && badge("Unrated", standing(it)),
  ];
  const percent = (it) => it.epss !== null && `${(100 * it.epss).toFixed(1)}%`;
  const origin = (it) => [...it.from, ...it.inside.map((name) => `inside ${name}`)];
  const holder = (it) => [it.package, quiet(some(origin(it))), quiet(expandable(it.locations, 1))];
  const columns = [
    ["#", (it) => it.rank, (it) => quiet(it.rank)],
    ["Vulnerability", (it) => it.id, (it) => [link(it), quiet(it.title), quiet(it.accepted)]],
    ["Severity", (it) => SEVERITIES.indexOf(it.severity), marks],
    rows.some(percent) && ["EPSS", (it) => -(it.epss ?? -1), percent],
    ["Package", (it) => it.package, holder],
    ["Version", (it) => it.versions[0], (it) => element("span.code", some(it.versions))],
    ["Fixed in", (it) => it.fixes[0] ?? "", (it) => element("span.code", some(it.fixes) || it.fixState)],
    isCluster && [
      "Workloads",
      (it) => -it.images.length,
      (it) => [expandable(workloadsOf(it.images), 1), quiet(some(labelsOf(it.images)))],
    ],
  ];
  showTable("findings", rows, {
    columns: columns.filter((column) => column),
    filters: [
      ["severity", "Any severity", (it) => unique([it.exploited && "Exploited", it.severity])],
      ["fix", "With or without a fix", (it) => [it.fixes.length > 0 ? "With a fix" : "Without a fix"]],
      ["standing", "Open or not", (it) => [standing(it)]],
      ["layer", "Base or added", (it) => it.from],
    ],
    words: (it) => [it.aliases, it.versions, it.fixes, it.inside, it.locations, placeWords(it.images)].flat(),
  });
}

function showPackages(view) {
  const doubt = (it) => Math.max(Object.keys(EVIDENCE).indexOf(it.evidence), 1);
  const rows = view.packages.toSorted((a, b) => doubt(b) - doubt(a));
  const evidence = (it) => Object.assign(badge(it.evidence), { title: EVIDENCE[it.evidence] });
  const columns = [
    ["Name", (it) => it.name, (it) => it.name],
    ["Version", (it) => it.version ?? "", (it) => element("span.code", it.version ?? "unknown")],
    ["Type", (it) => it.ecosystem, (it) => it.ecosystem],
    ["Evidence", (it) => it.evidence, evidence],
    ["Notes", (it) => it.notes, (it) => quiet(it.notes)],
    isCluster
      ? ["Workloads", (it) => -it.images.length, (it) => expandable(workloadsOf(it.images), 1)]
      : ["Location", (it) => it.location, (it) => quiet(it.location)],
  ];
  showTable("packages", rows, {
    columns,
    filters: [
      ["type", "Any type", (it) => [it.ecosystem]],
      ["evidence", "Any evidence", (it) => [it.evidence]],
    ],
    words: (it) => placeWords(it.images),
  });
}

