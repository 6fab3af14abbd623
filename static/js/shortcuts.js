// Pressing the keys in an element's `data-keys` clicks it, or puts the cursor in it.

const dialog = document.getElementById("shortcuts");
const off = document.getElementById("shortcuts-off");
let previous = "";

// Speech input types letters by accident, so people must be able to switch these off.
off.checked = localStorage.getItem("shortcuts") === "off";
off.addEventListener("change", () => localStorage.setItem("shortcuts", off.checked ? "off" : "on"));
document.getElementById("show-shortcuts").addEventListener("click", () => dialog.showModal());

document.addEventListener("keydown", (event) => {
  const isTyping = event.target.matches("input, textarea, select");
  if (off.checked || isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
  const keys = previous === "g" ? `g ${event.key}` : event.key;
  previous = keys;
  const target = [...document.querySelectorAll("[data-keys]")].find((one) => one.dataset.keys === keys);
  if (!target) return;
  event.preventDefault();
  if (target.matches("input")) target.focus();
  else target.click();
});
