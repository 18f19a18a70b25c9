const js = require("@eslint/js");
const globals = require("globals");

module.exports = [
  js.configs.recommended,
  // A page's scripts are joined into one. Each lists what it shares with the others in `global` and `exported` comments.
  { files: ["**/*.js"], languageOptions: { sourceType: "script", globals: globals.browser } },
];
