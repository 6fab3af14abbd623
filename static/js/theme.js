// Not deferred, so that the page never flashes in the wrong colours.
{
  // The admin keeps its theme under this name, as JSON. One choice then serves both.
  const STORED = "adminTheme";
  const NAMES = { auto: "system", light: "light", dark: "dark" };
  const NEXT = { auto: "light", light: "dark", dark: "auto" };
  const root = document.documentElement;

  const apply = (theme) => {
    root.dataset.theme = theme in NAMES ? theme : "auto";
    const button = document.getElementById("theme");
    if (button) button.title = `Theme: ${NAMES[root.dataset.theme]}`;
  };

  document.addEventListener("DOMContentLoaded", () => {
    apply(root.dataset.theme);
    document.getElementById("theme")?.addEventListener("click", () => {
      apply(NEXT[root.dataset.theme]);
      localStorage.setItem(STORED, JSON.stringify(root.dataset.theme));
    });
  });

  apply(localStorage.getItem(STORED)?.replaceAll('"', ""));
}
