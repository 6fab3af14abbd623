const docs = document.getElementById("docs");

// The theme is chosen in the dashboard. Swagger UI has dark colours of its own, under this class.
const system = matchMedia("(prefers-color-scheme: dark)");
const followTheme = () => {
  const root = document.documentElement;
  const isDark = root.dataset.theme === "auto" ? system.matches : root.dataset.theme === "dark";
  root.classList.toggle("dark-mode", isDark);
};
system.addEventListener("change", followTheme);
followTheme();

// Swagger UI puts a link inside each operation's button, where a screen reader cannot reach it.
const withoutNestedLinks = ({ React }) => ({
  components: { DeepLink: ({ text }) => React.createElement("span", null, text) },
});

SwaggerUIBundle({
  ...JSON.parse(docs.dataset.settings),
  domNode: docs,
  plugins: [withoutNestedLinks],
  onComplete: () => docs.removeAttribute("aria-busy"),
});
