// This function is sent to the page as text, so it can use nothing from around it.
export function inPage(command, target) {
  const CONTROLS = "a[href], button, input, select, textarea, summary, [role], [contenteditable]";
  const squeeze = (text) => (text ?? "").replace(/\s+/g, " ").trim();
  const shown = (selector) =>
    [...document.querySelectorAll(selector)].filter((one) =>
      one.checkVisibility({ visibilityProperty: true }),
    );
  const labelOf = (one) =>
    squeeze(
      one.ariaLabel || one.labels?.[0]?.innerText || one.innerText || one.placeholder ||
        one.title || (one.matches("[type=submit], [type=button]") ? one.value : one.name),
    );

  function bySelector() {
    try {
      return shown(target)[0];
    } catch {
      return undefined; // ordinary words are seldom a valid selector
    }
  }

  function find() {
    const wanted = squeeze(target).toLowerCase();
    const is = (text) => squeeze(text).toLowerCase() === wanted;
    return (
      shown(CONTROLS).findLast((one) => is(labelOf(one)) && !one.matches("[role]")) ??
      bySelector() ??
      shown("body *").findLast((one) => is(one.ariaLabel) || is(one.innerText)) ??
      shown(CONTROLS).find((one) => labelOf(one).toLowerCase().includes(wanted))
    );
  }

  if (command === "read") {
    const controls = shown(CONTROLS).filter((one) => one.tabIndex >= 0 || one.isContentEditable);
    return {
      url: location.href.slice(0, 2000),
      title: document.title.slice(0, 300),
      text: (document.body?.innerText ?? "").slice(0, 100_000),
      controls: controls.slice(0, 60).map((one) => `${one.localName} "${labelOf(one).slice(0, 60)}"`),
    };
  }
  const element = find();
  if (!element) return null;
  element.scrollIntoView({ block: "center", inline: "center", behavior: "instant" });
  if (command === "focus") {
    element.focus();
    if (element.select) element.select();
    else getSelection().selectAllChildren(element);
  }
  const [box] = element.getClientRects();
  return { x: box.x + box.width / 2, y: box.y + box.height / 2, isField: element.matches(":read-write") };
}
