import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["bin/", "dist/", "out/", ".tools/"] },
  js.configs.recommended,
  {
    files: ["web/**/*.js"],
    languageOptions: { globals: globals.browser },
    rules: {
      eqeqeq: "error",
      "no-var": "error",
      "prefer-const": "error",
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({
          property,
          message: "Users' text stays text: use textContent.",
        })),
      ],
    },
  },
];
