import js from "@eslint/js";

export default [
  { ignores: ["**/target/", "tests/fixtures/"] },
  js.configs.recommended,
  // The page's files become one script.
  { files: ["src/fleet/page/*.js", "tests/services/*.js"], languageOptions: { sourceType: "script" } },
  // tsc knows the names of the browser, of Node.js and of the page's other files.
  { rules: { "no-undef": "off", eqeqeq: "error", "no-eval": "error", "no-var": "error", "prefer-const": "error" } },
];
