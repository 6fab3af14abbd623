// The run form and the block editor: shows only the chosen mode's fields.

import { ModelPicker } from "./model-picker.js";

const form = document.getElementById("run-form");
const { mode, model, provider, searchProvider, searchCredential, searchApiKey } = form.elements;
const searchWarning = document.getElementById("search-warning");

function showWhatApplies() {
  const isLeftToATag = mode.value.includes("<");
  for (const field of form.querySelectorAll("[data-modes]")) {
    field.hidden = !isLeftToATag && !field.dataset.modes.split(" ").includes(mode.value);
  }
  searchWarning.hidden = mode.value !== "review" || searchProvider.value === "none";
}

// Babysit cannot start without its reviewers, so they must not stay folded away.
function unfoldWhatIsNeeded() {
  if (mode.value === "babysit") form.elements.reviewerMentions.closest("details").open = true;
  if (mode.value === "local_dev" && form.elements.sshCredential.options.length === 1) {
    form.elements.host.closest("details").open = true;
  }
}

// One provider's key must not be sent to another. The server drops a saved one.
function clearSearchKey() {
  searchApiKey.value = searchApiKey.placeholder = searchCredential.value = "";
}

form.addEventListener("change", showWhatApplies);
mode.addEventListener("change", unfoldWhatIsNeeded);
searchProvider.addEventListener("change", clearSearchKey);
// After going back, the browser restores the chosen mode without a "change".
window.addEventListener("pageshow", showWhatApplies);

showWhatApplies();
unfoldWhatIsNeeded();
new ModelPicker(model, provider, document.getElementById("models"));
