// Goes through a list of the page's states, and gives every figure that each shows. A figure names its place
// in the data. Text that looks like one but names none is a stray, unless it is a name, prose or a scale.
async (fragments) => {
  const NO_FIGURES = "[data-of], .name, .code, code, .prose, .axes, .scale, .traced, h1, option";
  const FIGURE = /\d\.\d|\d\s?(%|×(?!\d|\?)|[nµm]?s\b|[kMGT]?B\b|[kMGTP]?op\b|m?[JW]\b)/;
  const figures = new Map();
  const strays = new Set();
  const drawn = async () => {
    for (let turn = 0; turn < 12; turn++) await Promise.resolve();
  };
  const read = (within) => {
    for (const {dataset, textContent, classList} of within.querySelectorAll("[data-of]")) {
      const isDerived = classList.contains("derived");
      figures.set(`${dataset.of} ${textContent} ${isDerived}`, [dataset.of, textContent, isDerived]);
    }
    const texts = document.createTreeWalker(within, NodeFilter.SHOW_TEXT);
    while (texts.nextNode()) {
      const {data, parentElement: parent} = texts.currentNode;
      if (FIGURE.test(data) && !parent.closest(NO_FIGURES)) strays.add(`${location.hash}: ${parent.textContent}`);
    }
  };
  for (const fragment of fragments) {
    history.replaceState(null, "", `#${fragment}`);
    dispatchEvent(new PopStateEvent("popstate"));
    await drawn();
    for (const more of document.querySelectorAll(".ranking > .link")) more.click();
    await drawn();
    read(document.querySelector(".workspace"));
    const table = document.querySelector(".table");
    while (table && table.scrollTop + table.clientHeight < table.scrollHeight - 1) {
      table.scrollTop += table.clientHeight;
      table.dispatchEvent(new Event("scroll"));
      await drawn();
      read(table);
    }
  }
  return {figures: [...figures.values()], strays: [...strays]};
};
