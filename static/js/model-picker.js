// Makes the model's field a combobox over the catalog. A name that is not listed can still be typed.

export class ModelPicker {
  #active = null;

  constructor(input, provider, list) {
    Object.assign(this, { input, provider, list, options: [...list.children] });
    this.hint = document.getElementById(`${input.id}_helptext`);
    this.generalHint = this.hint.textContent;
    this.#becomeCombobox();
    input.addEventListener("click", () => this.#show(""));
    input.addEventListener("input", () => this.#show(input.value));
    input.addEventListener("blur", () => this.#close());
    input.addEventListener("keydown", (event) => this.#press(event));
    list.addEventListener("mousedown", (event) => event.preventDefault()); // keeps the focus
    list.addEventListener("click", ({ target }) => this.#choose(target.closest("li")));
    this.#close();
  }

  #becomeCombobox() {
    const anchor = Object.assign(document.createElement("div"), { className: "combobox" });
    this.input.replaceWith(anchor);
    anchor.append(this.input, this.list);
    Object.assign(this.input, { role: "combobox", ariaAutoComplete: "list", autocomplete: "off" });
    this.input.setAttribute("aria-controls", this.list.id);
  }

  #show(query) {
    const words = query.toLowerCase().split(/\s+/);
    for (const option of this.options) {
      const text = `${option.dataset.id} ${option.firstChild.textContent}`.toLowerCase();
      option.hidden = !words.every((word) => text.includes(word));
    }
    this.#setOpen(this.options.some((option) => !option.hidden));
    this.#activate(this.#chosen());
  }

  #close() {
    this.#setOpen(false);
    this.#activate(null);
    const chosen = this.#chosen();
    const parts = chosen && [...chosen.children].map((part) => part.textContent);
    this.hint.textContent = chosen ? `${parts.join(" · ")}, per million tokens` : this.generalHint;
  }

  #setOpen(isOpen) {
    this.list.hidden = !isOpen;
    this.input.ariaExpanded = isOpen;
  }

  #press(event) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) this.#move(step);
    else if (event.key === "Escape") this.#close();
    else if (event.key === "Enter" && !this.list.hidden) this.#choose(this.#active ?? this.#shown()[0]);
    else return;
    event.preventDefault();
  }

  #move(step) {
    if (this.list.hidden) return this.#show("");
    const shown = this.#shown();
    const from = this.#active ? shown.indexOf(this.#active) : Math.min(-step, 0);
    this.#activate(shown.at((from + step) % shown.length));
  }

  #activate(option) {
    this.#active?.removeAttribute("aria-selected");
    this.input.removeAttribute("aria-activedescendant");
    this.#active = option;
    if (!option) return;
    option.ariaSelected = true;
    option.scrollIntoView({ block: "nearest" });
    this.input.setAttribute("aria-activedescendant", option.id);
  }

  #choose(option) {
    if (!option) return;
    this.input.value = option.dataset.id;
    // Left on "Automatic" unless that could lead to another provider than the one that was picked.
    if (this.provider.value || this.#named().length > 1) this.provider.value = option.dataset.provider;
    this.#close();
  }

  #shown() {
    return this.options.filter((option) => !option.hidden);
  }

  #named() {
    return this.options.filter((option) => option.dataset.id === this.input.value.trim());
  }

  #chosen() {
    return this.#named().find(({ dataset }) => ["", dataset.provider].includes(this.provider.value));
  }
}
