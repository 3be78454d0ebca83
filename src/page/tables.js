// Only one page of rows is ever in the document, which keeps any number of them quick.
const PAGE_ROWS = 50;
const collator = new Intl.Collator("en", { numeric: true });
const compare = (a, b) => (typeof a === "string" ? collator.compare(a, b) : a - b);

// A column is a heading, a row's key for sorting, and its cell. A choice is a label, and the
// values that a row has for it. `words` is the text of a row that the search looks through.
function showTable(section, rows, { columns, choices, words }) {
  const search = Object.assign(element("input"), { type: "search", placeholder: "Search" });
  search.ariaLabel = "Search";
  const menus = choices.flatMap(([label, valuesOf]) => {
    const groups = groupBy(rows, valuesOf);
    const options = [...groups].map(([value, members]) => ({ value, members: new Set(members) }));
    if (options.every((it) => it.members.size === rows.length)) return [];
    const names = options.map((it) => element("option", `${it.value} (${number(it.members.size)})`));
    const select = element("select", element("option", label), names);
    select.ariaLabel = label;
    return { select, admits: (row) => options[select.selectedIndex - 1]?.members.has(row) ?? true };
  });
  const [body, status] = [element("tbody"), element("span.status")];
  const [back, forth] = [element("button", "Previous"), element("button", "Next")];
  let [sorted, shown, start, texts] = [rows, rows, 0, null];

  function draw(from) {
    start = from;
    const page = shown.slice(start, start + PAGE_ROWS);
    const cells = (row) => columns.map(([, , cell]) => element("td", cell(row)));
    body.replaceChildren(...page.map((row) => element("tr", cells(row))));
    const range = page.length > 0 ? `${number(start + 1)}–${number(start + page.length)}` : "0";
    status.textContent = `${range} of ${number(shown.length)}`;
    [back.disabled, forth.disabled] = [start === 0, start + PAGE_ROWS >= shown.length];
  }

  function narrow() {
    const terms = search.value.toLowerCase().split(/\s+/).filter((term) => term);
    if (terms.length > 0) {
      texts ??= new Map(rows.map((row) => [row, words(row).flat().join(" ").toLowerCase()]));
    }
    const isFound = (row) => terms.every((term) => texts.get(row).includes(term));
    shown = sorted.filter((row) => isFound(row) && menus.every((menu) => menu.admits(row)));
    draw(0);
  }

  const headings = columns.map(([heading, key]) => {
    const cell = element("th", element("button", heading));
    cell.firstChild.addEventListener("click", () => {
      const sign = cell.ariaSort === "ascending" ? -1 : 1;
      for (const other of headings) other.ariaSort = null;
      cell.ariaSort = sign > 0 ? "ascending" : "descending";
      sorted = [...rows].sort((a, b) => sign * compare(key(a), key(b)));
      narrow();
    });
    return cell;
  });
  const controls = element("div.controls", search, menus.map((menu) => menu.select));
  controls.addEventListener("input", narrow);
  back.addEventListener("click", () => draw(start - PAGE_ROWS));
  forth.addEventListener("click", () => draw(start + PAGE_ROWS));
  const table = element("table", element("thead", element("tr", headings)), body);
  fill(section, controls, element("div.scroll", table), element("div.pager", status, back, forth));
  draw(0);
}

const imagesOf = (positions) => positions.map((position) => data.images[position]);
const namespacesOf = (positions) => imagesOf(positions).map((image) => image.namespace);
const workloadsOf = (positions) => [...new Set(imagesOf(positions).flatMap((it) => it.workloads))];
const placeWords = (positions) =>
  isCluster ? imagesOf(positions).flatMap((image) => [image.name, ...image.workloads]) : [];
const quiet = (content) => content && element("div.quiet", content);

function showFindings() {
  const rows = data.findings.map((it, position) => ({ ...it, rank: position + 1 }));
  if (rows.length === 0) return fill(byId("findings"), element("p.quiet", verdict()));
  const standing = (it) => (it.accepted ? "Accepted" : it.possible ? "Possible" : "Open");
  const link = (it) => Object.assign(element("a", it.id), { href: it.link });
  const marks = (it) => [
    badge(it.severity),
    it.exploited && badge("Exploited"),
    standing(it) !== "Open" && badge("Unrated", standing(it)),
  ];
  const percent = (it) => it.epss !== null && `${(100 * it.epss).toFixed(1)}%`;
  const origin = (it) => [...it.from, ...it.inside.map((name) => `inside ${name}`)];
  const columns = [
    ["#", (it) => it.rank, (it) => quiet(it.rank)],
    ["Vulnerability", (it) => it.id, (it) => [link(it), quiet(it.title), quiet(it.accepted)]],
    ["Severity", (it) => SEVERITIES.indexOf(it.severity), marks],
    rows.some(percent) && ["EPSS", (it) => -(it.epss ?? -1), percent],
    ["Package", (it) => it.package, (it) => [it.package, quiet(some(origin(it)))]],
    ["Version", (it) => it.versions[0], (it) => element("span.code", some(it.versions))],
    ["Fixed in", (it) => it.fixes[0] ?? "", (it) => element("span.code", some(it.fixes) || it.fixState)],
    isCluster && [
      "Workloads",
      (it) => -it.workloads,
      (it) => [expandable(workloadsOf(it.images), 1), quiet(some(it.labels))],
    ],
  ];
  showTable(byId("findings"), rows, {
    columns: columns.filter((column) => column),
    choices: [
      ["Any severity", (it) => (it.exploited ? ["Exploited", it.severity] : [it.severity])],
      ["With or without a fix", (it) => [it.fixes.length > 0 ? "With a fix" : "Without a fix"]],
      ["Open or not", (it) => [standing(it)]],
      ["Base or added", (it) => it.from],
      ["Any namespace", (it) => namespacesOf(it.images)],
      ["Any label", (it) => it.labels],
    ],
    words: (it) => [
      [it.id, it.title, it.package, it.accepted],
      ...[it.aliases, it.versions, it.inside, it.labels, placeWords(it.images)],
    ],
  });
}

function showPackages() {
  const doubt = (it) => Math.max(Object.keys(EVIDENCE).indexOf(it.evidence), 1);
  const rows = data.packages.map(([release, images]) => ({ ...release, images }));
  rows.sort((a, b) => doubt(b) - doubt(a));
  const evidence = (it) => Object.assign(badge(it.evidence), { title: EVIDENCE[it.evidence] });
  const columns = [
    ["Name", (it) => it.name, (it) => it.name],
    ["Version", (it) => it.version ?? "", (it) => element("span.code", it.version ?? "unknown")],
    ["Type", (it) => it.ecosystem, (it) => it.ecosystem],
    ["Evidence", (it) => it.evidence, evidence],
    ["Notes", (it) => it.notes, (it) => quiet(it.notes)],
    isCluster && ["Workloads", (it) => -it.images.length, (it) => expandable(workloadsOf(it.images), 1)],
  ];
  showTable(byId("packages"), rows, {
    columns: columns.filter((column) => column),
    choices: [
      ["Any type", (it) => [it.ecosystem]],
      ["Any evidence", (it) => [it.evidence]],
      ["Any namespace", (it) => namespacesOf(it.images)],
    ],
    words: (it) => [it.name, it.version, it.notes, placeWords(it.images)],
  });
}

showFindings();
showPackages();
document.querySelector("main").hidden = false;
