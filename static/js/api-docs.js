const docs = document.getElementById("docs");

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
