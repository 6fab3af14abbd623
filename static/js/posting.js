// The small forms that htmx posts. The server says "sent", or else what the problem is.

const NOT_SENT = "That did not get through. Try again, or reload the page.";

// A form keeps its nonce until it is sent, so that trying again cannot start a second run.
document.addEventListener("htmx:configRequest", ({ target: form, detail }) => {
  if (detail.verb !== "post") return;
  form.dataset.nonce ??= crypto.getRandomValues(new Uint32Array(4)).join("-");
  detail.parameters.nonce = form.dataset.nonce;
});

document.addEventListener("sent", ({ target: form }) => {
  delete form.dataset.nonce;
  form.reset();
  showProblem(form, "");
});

for (const failure of ["htmx:sendError", "htmx:responseError"]) {
  document.addEventListener(failure, ({ target }) => showProblem(target, NOT_SENT));
}

function showProblem(form, text) {
  form.querySelector(":scope > .problem")?.replaceChildren(text);
}
