import js from "@eslint/js";

const browser = ["document", "location", "window", "HTMLDetailsElement", "HTMLTableElement"];

export default [
  js.configs.recommended,
  { files: ["**/*.js"], languageOptions: { sourceType: "script", globals: Object.fromEntries(browser.map((name) => [name, "readonly"])) } },
];
