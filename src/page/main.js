function showScope() {
  const onChoice = (changes) => {
    choose(changes);
    show();
    document.getElementsByName(Object.keys(changes)[0])[0].focus();
  };
  const menus = [
    ["namespace", "Any namespace", unique(data.images.map((image) => image.namespace))],
    ["label", "Any label", labelsOf(data.images)],
  ];
  for (const [key, label, values] of menus.filter(([, , values]) => values.length > 0)) {
    const withoutAmounts = new Map(values.sort(compare).map((value) => [value, null]));
    fill(byId("scope"), menu(key, label, withoutAmounts, onChoice));
  }
}

// The page is always drawn from its empty layout, so a copy that a browser saved is drawn only once.
function show() {
  byId("page").replaceChildren(byId("layout").content.cloneNode(true));
  const view = selectView();
  const parts = [showHeading, showScope, showTiles, showGaps, showCharts, showUpgrades];
  for (const part of [...parts, showFindings, showPackages]) part(view);
}

addEventListener("popstate", show);
for (const [event, isStart] of [["beforeprint", true], ["afterprint", false]]) {
  addEventListener(event, () => {
    isPrinting = isStart;
    show();
  });
}
show();
