const js = require("@eslint/js");

module.exports = [
  { ignores: ["static/vendor/"] },
  js.configs.recommended,
  {
    rules: {
      "no-undef": "off", // TypeScript checks names, and knows those of the browser.
      eqeqeq: ["error", "always", { null: "ignore" }],
      "max-len": ["error", { code: 120 }],
      "max-lines": ["error", 400],
      "no-eval": "error",
      "no-var": "error",
      "prefer-const": "error",
    },
  },
];
